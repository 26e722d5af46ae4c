/** Guesses from a file, to be replayed as if the agent had said them. */

import { readFileSync, statSync } from "node:fs";
import { groupBy } from "../../../core/collections.js";
import { text } from "../../../core/fields.js";
import { count, type DecimalMark, readNumber } from "../../../core/numbers.js";
import type { Calendar } from "../../../core/time/calendar.js";
import { SECOND_MS } from "../../../core/time/durations.js";
import { inferDateOrder } from "../../../core/time/parse-time.js";
import { type PastTurn, pastTurnLengthMs } from "../../../forecast/past-turn.js";
import { explainError, Failure } from "../../../platform/errors.js";
import { describeBytes } from "../../../platform/limits.js";
import { DecimalMarkDetector } from "../../../sources/table/decimal-mark.js";
import { findLayout, RowReader, SPLIT } from "../../../sources/table/delimited.js";
import { readCellTime } from "../../../sources/table/times.js";

export type FiledGuess = {
  readonly chat: string;
  readonly startedAtMs: number;
  readonly elapsedMs: number;
  readonly leftMs: number;
};

const COLUMNS = ["chat", "started_at", "elapsed_s", "guess_s"];
const LARGEST_BYTES = 64 * 2 ** 20;

const plain = (heading: string): string => heading.toLowerCase().replace(/[^a-z]/g, "");

export function readGuesses(path: string, calendar: Calendar): FiledGuess[] {
  try {
    if (statSync(path).size > LARGEST_BYTES)
      throw new Failure(`it is over the limit of ${describeBytes(LARGEST_BYTES)}`);
    const content = new TextDecoder().decode(readFileSync(path));
    const layout = findLayout(content, COLUMNS, (headings) =>
      COLUMNS.filter((column) => !headings.map(plain).includes(plain(column))),
    );
    if (!layout) throw new Failure(`it has no header with ${COLUMNS.join(", ")}`);
    const rows: { cells: string[]; line: number }[] = [];
    new RowReader(layout, (row, line) => {
      if (row[SPLIT]?.hasSurplus)
        throw new Failure(
          `line ${line} has more cells than the header. A number with "${layout.delimiter}" in it needs quotation marks.`,
        );
      const cells = new Map(Object.entries(row).map(([heading, cell]) => [plain(heading), text(cell).trim()]));
      rows.push({ cells: COLUMNS.map((column) => cells.get(plain(column)) ?? ""), line });
    }).finish(content);
    const order = rows.map(({ cells: [, started = ""] }) => inferDateOrder(started)).find(Boolean);
    const numbers = new DecimalMarkDetector();
    for (const { cells, line } of rows) {
      const [, , ...lengths] = cells;
      for (const typed of lengths) numbers.observe(`line ${line}`, typed, layout.delimiter);
    }
    const mark = numbers.settle();
    return rows.map(({ cells: [chat = "", started = "", elapsed = "", guess = ""], line }) => {
      const startedAtMs = readCellTime(started, calendar, order);
      if (typeof startedAtMs === "string")
        throw new Failure(
          `line ${line}: started_at (${started}) ${startedAtMs === "ambiguous" ? "could be day-first or month-first" : startedAtMs}`,
        );
      return { chat, startedAtMs, elapsedMs: readMs(elapsed, mark, line), leftMs: readMs(guess, mark, line) };
    });
  } catch (error) {
    throw new Failure(`${path}: ${explainError(error)}`);
  }
}

function readMs(cell: string, mark: DecimalMark, line: number): number {
  const seconds = readNumber(cell, mark);
  if (seconds === undefined) throw new Failure(`line ${line}: "${cell}" is not a number of seconds, like 90 or 7.5`);
  return Math.round(seconds * SECOND_MS);
}

/** The past turns, each with the guesses that fall in it. A spreadsheet may have dropped a start's milliseconds. */
export function attachFiledGuesses(
  pastTurns: readonly PastTurn[],
  guesses: readonly FiledGuess[],
  warn: (problem: string) => void,
): readonly PastTurn[] {
  if (guesses.length === 0) return pastTurns;
  const turnsOfChats = groupBy(pastTurns, ({ chat }) => chat.toLowerCase());
  const guessesByTurn = groupBy(guesses, ({ chat, startedAtMs, elapsedMs }) => {
    const candidates = turnsOfChats.get(chat.toLowerCase());
    const pastTurn = candidates?.find((one) => Math.abs(one.startedAtMs - startedAtMs) < SECOND_MS);
    return pastTurn && elapsedMs < pastTurnLengthMs(pastTurn) ? pastTurn : undefined;
  });
  const strays = guessesByTurn.get(undefined)?.length ?? 0;
  if (strays > 0)
    warn(`${strays} of ${count(guesses.length, "guess", "guesses")} fall in no finished turn, and are left out.`);
  return pastTurns.map((pastTurn) => ({
    ...pastTurn,
    filedGuesses: guessesByTurn
      .get(pastTurn)
      ?.map(({ elapsedMs, leftMs }) => ({ atMs: pastTurn.startedAtMs + elapsedMs, leftMs })),
  }));
}
