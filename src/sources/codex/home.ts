import { join } from "node:path";
import type { Environment } from "../../platform/environment.js";

/** The folder with Codex's settings. Both the source and its set-up need it. */
export function codexHome({ home, variables }: Environment): string {
  return variables.CODEX_HOME || join(home, ".codex");
}
