import { defineHooks } from "../hook-payload.js";

export const hooks = defineHooks("pi", { program: /(?:^|\/)pi$|\/pi-coding-agent\/dist\/(?:bundle\/)?cli\.js$/ });
