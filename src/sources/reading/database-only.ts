import type { Format } from "../source.js";

/** A format that is never a file of records. */
export function databaseOnly(name: string, version: number, readDatabase: NonNullable<Format["readDatabase"]>): Format {
  return { name, version, claims: () => false, read() {}, readDatabase };
}
