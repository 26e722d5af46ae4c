import type { Fields } from "../../core/fields.js";
import type { Format } from "../source.js";
import type { Reading } from "./reading.js";

/** The part of a format that gathers a file's records, and reads them together. */
export function wholeFile(
  readAll: (records: readonly Fields[], file: Reading) => void,
): Pick<Format, "isReadWhole" | "read" | "finish"> {
  const gathered = new WeakMap<Reading, Fields[]>();
  return {
    isReadWhole: true,
    read: (record, file) => void (gathered.get(file)?.push(record) ?? gathered.set(file, [record])),
    finish: (file) => readAll(gathered.get(file) ?? [], file),
  };
}
