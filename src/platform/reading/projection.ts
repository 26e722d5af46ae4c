/** For each key: all of its value, the first so many characters of a text, or these fields of an object or a list's. */
export type Projection = { readonly [key: string]: true | number | Projection | RecordFilter };

/** All of a key's text, which decides whether its record matters at all: it must be, or must not be, one of these. */
export class RecordFilter {
  constructor(
    readonly passes: "only" | "unless",
    readonly texts: readonly string[],
  ) {}
}

export function wholeFields(keys: string): Projection {
  return Object.fromEntries(keys.split(" ").map((key) => [key, true]));
}
