import { fields } from "../../core/fields.js";
import { SOURCES } from "../../sources/index.js";

/** The chat that an MCP call comes from, if the agent names it in the call's `_meta`. */
export function findCallingChat(meta: unknown): string | undefined {
  return SOURCES.map((source) => source.findCallingChat?.(fields(meta))).find(Boolean);
}
