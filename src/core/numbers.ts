/** Numbers as text: as nem prints them, and as people and spreadsheets write them. */

/** `1 turn`, `1,204 turns`. */
export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${groupThousands(amount)} ${amount === 1 ? noun : plural}`;
}

/** `1,204,000`. */
export function groupThousands(amount: number): string {
  return String(amount).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** `42%`, for a share of 0.42. */
export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export type DecimalMark = "." | ",";

/**
 * The pattern of a number, for each decimal mark. The capture groups are the whole part, the thousands separator, the
 * fraction and the exponent.
 */
const SPELLINGS: Readonly<Record<DecimalMark, RegExp>> = {
  ".": /^(\d+|[1-9]\d{0,2}([,'\u2019 ])(?:\d{2,3}\2)*\d{3}|(?=\.\d))(?:\.(\d*))?(e[+-]?\d+)?$/i,
  ",": /^(\d+|[1-9]\d{0,2}([.'\u2019 ])(?:\d{3}\2)*\d{3}|(?=,\d))(?:,(\d*))?(e[+-]?\d+)?$/i,
};

/** Reads a number with either decimal mark. `mark` decides only for an ambiguous number such as `1.200`. */
export function readNumber(typed: string, mark: DecimalMark): number | undefined {
  return readNumberWith(typed, mark) ?? readNumberWith(typed, mark === "." ? "," : ".");
}

/** Reads a number with the given decimal mark. Undefined if the text is not a number with that mark, or is negative. */
function readNumberWith(typed: string, mark: DecimalMark): number | undefined {
  const [, whole, separator, fraction = "", exponent = ""] = SPELLINGS[mark].exec(typed.normalize("NFKC")) ?? [];
  if (whole === undefined || (separator && exponent)) return undefined;
  const value = Number(`0${whole.replace(/\D/g, "")}.${fraction}${exponent}`);
  return Number.isFinite(value) ? value : undefined;
}

/**
 * The decimal mark that a number's spelling implies: a comma for both `0,5` and `1.200.000`. It is `ambiguous` for
 * `1.200`, and undefined for `90`, which reads the same either way.
 */
export function inferDecimalMark(typed: string): DecimalMark | "ambiguous" | undefined {
  const withPoint = readNumberWith(typed, ".");
  const withComma = readNumberWith(typed, ",");
  if (withPoint === withComma) return undefined;
  if (withPoint !== undefined && withComma !== undefined) return "ambiguous";
  return withPoint === undefined ? "," : ".";
}

/**
 * Whether a program would print the number this way. True for `12.345`. False for `1.200`, whose trailing zeros suggest
 * that the point separates thousands.
 */
export function isPlainNumber(typed: string): boolean {
  return String(Number(typed)) === typed;
}

/**
 * Finds the first number such as `1.200`, which would be read as 1.2 although the writer may mean 1,200. It is for text
 * in which only a point is accepted as the decimal mark.
 */
export function findDoubtfulThousand(text: string): string | undefined {
  return text.match(/[\d.]+/g)?.find((typed) => inferDecimalMark(typed) === "ambiguous" && !isPlainNumber(typed));
}
