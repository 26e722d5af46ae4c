import { defineHooks } from "../hook-payload.js";

export const hooks = defineHooks("opencode", { program: /(?:^|\/)\.?opencode(?:\.exe)?$/ });
