import { join } from "node:path";
import type { Environment } from "../../platform/environment.js";

export function qwenHome({ home, variables }: Environment): string {
  return variables.QWEN_HOME || join(home, ".qwen");
}
