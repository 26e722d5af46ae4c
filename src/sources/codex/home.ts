import { join } from "node:path";
import type { Environment } from "../../platform/environment.js";

export function codexHome({ home, variables }: Environment): string {
  return variables.CODEX_HOME || join(home, ".codex");
}
