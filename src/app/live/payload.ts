import type { Fields } from "../../core/fields.js";
import { isFields, parseJson } from "../../core/fields.js";

/** Gives what an agent wrote to standard input. */
export type ReadInput = () => Buffer | Promise<Buffer>;

export function parsePayload(input: Buffer): Fields {
  // Each shell that a payload is piped through on Windows may add a byte order mark, which counts as white space.
  const payload = parseJson(input.toString().trim());
  if (!isFields(payload)) throw new Error("standard input is not a JSON object");
  return payload;
}
