import { defineHooks } from "../hook-payload.js";

/** The extension that `nem setup` gives pi sends Claude Code's payload, and names its source itself. */
export const hooks = defineHooks("pi", { program: /(?:^|\/)pi$|\/pi-coding-agent\/dist\/(?:bundle\/)?cli\.js$/ });
