import { defineHooks } from "../hook-payload.js";

/** The plugin that `nem setup` gives OpenCode sends Claude Code's payload, and names its source itself. */
export const hooks = defineHooks("opencode", { program: /(?:^|\/)\.?opencode(?:\.exe)?$/ });
