import { join } from "node:path";
import type { Environment } from "../../platform/environment.js";

/** The folder with Copilot CLI's settings. Both the source and its set-up need it. */
export function copilotHome({ home, variables }: Environment): string {
  return variables.COPILOT_HOME || join(home, ".copilot");
}
