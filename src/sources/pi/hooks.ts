import { hooksInDialect } from "../hook-payload.js";

export const hooks = hooksInDialect("pi", { program: /(?:^|\/)pi$|\/pi-coding-agent\/dist\/(?:bundle\/)?cli\.js$/ });
