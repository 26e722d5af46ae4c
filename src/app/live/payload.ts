import type { Fields } from "../../core/fields.js";
import { isFields, parseJson } from "../../core/fields.js";

/** Gives what an agent wrote to standard input. */
export type ReadInput = () => Buffer | Promise<Buffer>;

export function payloadOf(input: Buffer): Fields {
  const payload = parseJson(new TextDecoder().decode(input));
  if (!isFields(payload)) throw new Error("standard input is not a JSON object");
  return payload;
}
