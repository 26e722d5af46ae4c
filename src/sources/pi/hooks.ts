import { hooksInDialect } from "../hook-payload.js";

export const hooks = hooksInDialect("pi");
