import { join } from "node:path";
import type { Environment } from "../../platform/environment.js";

/** The folder with Qwen Code's settings. Both the source and its set-up need it. */
export function qwenHome({ home, variables }: Environment): string {
  return variables.QWEN_HOME || join(home, ".qwen");
}
