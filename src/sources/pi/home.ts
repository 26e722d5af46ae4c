import { join } from "node:path";
import { type Environment, expandHome } from "../../platform/environment.js";

/** The folder with pi's settings. Both the source and its set-up need it. */
export function piHome({ home, variables }: Environment): string {
  return expandHome(variables.PI_CODING_AGENT_DIR || join(home, ".pi", "agent"), home);
}
