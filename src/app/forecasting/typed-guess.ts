import { LONGEST_GUESS_MS } from "../../core/guesses.js";
import { UsageError } from "../../platform/errors.js";
import { readDurationOption } from "../scope/options.js";
import type { Options } from "../use-case.js";

export const GUESS_OPTION = {
  guess: { describe: "The agent's own guess of the time left (4m), which nem weighs by its record" },
} as const satisfies Options;

export function readGuessOption(typed: string | undefined): number | undefined {
  const guessMs = readDurationOption("--guess", typed?.replace(/^\s*~/, ""));
  if (guessMs === 0 || (guessMs ?? 0) > LONGEST_GUESS_MS)
    throw new UsageError(`--guess (${typed}) must be above 0, and a week at the most`);
  return guessMs;
}
