import { hooksInDialect } from "../hook-payload.js";

export const hooks = hooksInDialect("opencode", { program: /(?:^|\/)\.?opencode(?:\.exe)?$/ });
