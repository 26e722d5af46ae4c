import type { DateOrder } from "./typed-time.js";

/** What a table's own times leave open. */
export type TimeHints = { readonly zone?: string; readonly dateOrder?: DateOrder };
