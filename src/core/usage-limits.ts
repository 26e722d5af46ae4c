/** A usage limit is a source, the source's id for the limit, and the length of its window. */
export type LimitSample = {
  readonly source: string;
  readonly limit: string;
  readonly windowS: number;
  readonly usedPercent: number;
  readonly resetsAtMs: number;
  readonly seenAtMs: number;
};

/** What a record or a payload states of one limit, with no time of its own. */
export type StatedLimit = Omit<LimitSample, "seenAtMs">;

/** From this share on, a limit is worth a warning. */
export const NEARLY_USED_PERCENT = 90;
