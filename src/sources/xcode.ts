import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../platform/environment.js";

/** The home that Xcode gives to an agent that it runs. It is listed only where it exists, as most people have none. */
export function findXcodeHomes({ home }: Environment, agent: "ClaudeAgentConfig" | "codex"): string[] {
  const path = join(home, "Library", "Developer", "Xcode", "CodingAssistant", agent);
  return existsSync(path) ? [path] : [];
}
