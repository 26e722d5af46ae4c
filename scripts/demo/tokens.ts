import type { Transcript } from "../../fixtures/builders/transcript.js";
import type { Random } from "../../fixtures/random.js";
import { fields, text, time } from "../../src/core/fields.js";

const TOKENS_PER_S: Readonly<Record<string, number>> = { "claude-opus": 42, "claude-sonnet": 71 };

/** Gives each of Claude's replies as many tokens as its model writes in the time that it took. */
export function addTokens(random: Random, { records }: Transcript): void {
  let previousMs = 0;
  for (const record of records.filter(({ timestamp }) => timestamp)) {
    const message = fields(record.message);
    const atMs = time(record.timestamp);
    const perS = TOKENS_PER_S[text(message.model)];
    if (perS) {
      const output_tokens = Math.ceil((random.around(perS, 0.2) * (atMs - previousMs)) / 1000);
      record.message = { ...message, usage: { output_tokens } };
    }
    previousMs = atMs;
  }
}
