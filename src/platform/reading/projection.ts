/**
 * Which fields of a JSON record the skimmer keeps. Each key has one of these rules: `true` keeps its whole value; a
 * number N keeps the first N characters of a string; a nested projection applies to an object, or to each object of a
 * list, and keeps any other value whole; a `RecordFilter` may skip the whole record.
 */
export type Projection = { readonly [key: string]: true | number | Projection | RecordFilter };

/**
 * A rule that keeps a key's string value, and uses it to decide whether to skip the whole record. With `only`, a record
 * passes if the string is among `texts`. With `unless`, it passes if the string is not.
 */
export class RecordFilter {
  constructor(
    readonly passes: "only" | "unless",
    readonly texts: readonly string[],
  ) {}
}

/** A projection that keeps the whole value of each key in a list separated by spaces. */
export function wholeFields(keys: string): Projection {
  return Object.fromEntries(keys.split(" ").map((key) => [key, true]));
}

/** A projection that keeps the whole text of a message's content, be that a string or a list of blocks. */
export const WHOLE_TEXT: Projection = { text: true };
