import { join } from "node:path";
import type { Environment } from "../../platform/environment.js";

export function copilotHome({ home, variables }: Environment): string {
  return variables.COPILOT_HOME || join(home, ".copilot");
}
