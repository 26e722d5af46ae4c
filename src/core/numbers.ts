/** Numbers as people type them and spreadsheets save them: with a decimal point or comma, and grouped thousands. */

export type DecimalMark = "." | ",";

const SPELLINGS: Readonly<Record<DecimalMark, RegExp>> = {
  ".": /^(\d+|[1-9]\d{0,2}([,'\u2019 ])(?:\d{2,3}\2)*\d{3}|(?=\.\d))(?:\.(\d*))?(e[+-]?\d+)?$/i,
  ",": /^(\d+|[1-9]\d{0,2}([.'\u2019 ])(?:\d{3}\2)*\d{3}|(?=,\d))(?:,(\d*))?(e[+-]?\d+)?$/i,
};

/** Its value where this is the decimal mark. Undefined if it is no number then, or is negative. */
function readNumberWith(typed: string, mark: DecimalMark): number | undefined {
  const [, whole, group, fraction = "", exponent = ""] = SPELLINGS[mark].exec(typed.normalize("NFKC")) ?? [];
  if (whole === undefined || (group && exponent)) return undefined;
  const value = Number(`0${whole.replace(/\D/g, "")}.${fraction}${exponent}`);
  return Number.isFinite(value) ? value : undefined;
}

/** Its value by either mark. `mark` decides only for such as `1.200`, which both can read. */
export function readNumber(typed: string, mark: DecimalMark): number | undefined {
  return readNumberWith(typed, mark) ?? readNumberWith(typed, mark === "." ? "," : ".");
}

/** The decimal mark that a number proves, as `0,5` and `1.200.000` do. Whole numbers such as `90` prove nothing. */
export function inferDecimalMark(typed: string): DecimalMark | "ambiguous" | undefined {
  const withPoint = readNumberWith(typed, ".");
  const withComma = readNumberWith(typed, ",");
  if (withPoint === withComma) return undefined;
  if (withPoint !== undefined && withComma !== undefined) return "ambiguous";
  return withPoint === undefined ? "," : ".";
}

/** Whether a program would print it so: `12.345`, but not `1.200`, whose zeros only a thousand needs. */
export function isPlainNumber(typed: string): boolean {
  return String(Number(typed)) === typed;
}

/** The first number such as `1.200` in a text that takes decimal points only, where the writer may mean a thousand. */
export function findDoubtfulThousand(text: string): string | undefined {
  return text.match(/[\d.]+/g)?.find((typed) => inferDecimalMark(typed) === "ambiguous" && !isPlainNumber(typed));
}

/** `1 turn`, `1,204 turns`. */
export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${groupThousands(amount)} ${amount === 1 ? noun : plural}`;
}

export function groupThousands(amount: number): string {
  return String(amount).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}
