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
 * A number with each decimal mark. The groups are its whole part, its thousands separator, its fraction and its
 * exponent.
 */
const SPELLINGS: Readonly<Record<DecimalMark, RegExp>> = {
  ".": /^(\d+|[1-9]\d{0,2}([,'\u2019 ])(?:\d{2,3}\2)*\d{3}|(?=\.\d))(?:\.(\d*))?(e[+-]?\d+)?$/i,
  ",": /^(\d+|[1-9]\d{0,2}([.'\u2019 ])(?:\d{3}\2)*\d{3}|(?=,\d))(?:,(\d*))?(e[+-]?\d+)?$/i,
};

/** Reads a number with either decimal mark. `mark` decides only for a number such as `1.200`, which both can read. */
export function readNumber(typed: string, mark: DecimalMark): number | undefined {
  return readNumberWith(typed, mark) ?? readNumberWith(typed, mark === "." ? "," : ".");
}

/** Reads a number with the given decimal mark. Undefined if the text is no number with that mark, or is negative. */
function readNumberWith(typed: string, mark: DecimalMark): number | undefined {
  const [, whole, separator, fraction = "", exponent = ""] = SPELLINGS[mark].exec(typed.normalize("NFKC")) ?? [];
  if (whole === undefined || (separator && exponent)) return undefined;
  const value = Number(`0${whole.replace(/\D/g, "")}.${fraction}${exponent}`);
  return Number.isFinite(value) ? value : undefined;
}

/** The decimal mark that a number proves, as `0,5` and `1.200.000` do. Whole numbers such as `90` prove nothing. */
export function inferDecimalMark(typed: string): DecimalMark | "ambiguous" | undefined {
  const withPoint = readNumberWith(typed, ".");
  const withComma = readNumberWith(typed, ",");
  if (withPoint === withComma) return undefined;
  if (withPoint !== undefined && withComma !== undefined) return "ambiguous";
  return withPoint === undefined ? "," : ".";
}

/** Whether a program would print the number this way: `12.345`, but not `1.200`, whose zeros only a thousand needs. */
export function isPlainNumber(typed: string): boolean {
  return String(Number(typed)) === typed;
}

/** The first number such as `1.200` in a text that takes decimal points only, where the writer may mean a thousand. */
export function findDoubtfulThousand(text: string): string | undefined {
  return text.match(/[\d.]+/g)?.find((typed) => inferDecimalMark(typed) === "ambiguous" && !isPlainNumber(typed));
}
