import { antigravity } from "./antigravity/index.js";
import { claudeCode } from "./claude-code/index.js";
import { codex } from "./codex/index.js";
import { copilotCli } from "./copilot-cli/index.js";
import { geminiCli } from "./gemini-cli/index.js";
import { opencode } from "./opencode/index.js";
import { pi } from "./pi/index.js";
import type { Source } from "./source.js";
import { table } from "./table/index.js";

/** The first that claims a record or a hook's payload reads it. So an agent stands before any that it imitates. */
export const SOURCES: readonly Source[] = [codex, claudeCode, opencode, geminiCli, antigravity, pi, copilotCli, table];

export const FORMATS = SOURCES.flatMap(({ formats }) => formats);

export function sourceNamed(name: string): Source | undefined {
  return SOURCES.find((source) => source.name === name);
}
