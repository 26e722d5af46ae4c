import type { Stated } from "../../core/events.js";
import { name } from "../../core/fields.js";
import { SECOND_MS } from "../../core/format.js";
import type { Column } from "./columns.js";

const TRIGGERS = ["prompt", "answer", "automatic"] as const;
const OUTCOMES = ["done", "asked", "interrupted", "error", "unfinished"] as const;
const GAPS = ["agent", "human", "none"] as const;

/** One row's cells. */
export type Cells = {
  text(column: Column): string;
  /** Reads a number by the table's decimal mark. */
  number(typed: string): number | undefined;
  /** Takes note of a cell that holds something else than it should, and is taken as empty. */
  reportUnread(column: Column): void;
};

/** What a row of nem's own export says beyond its role. Another table's column of the same name says nothing. */
export function readStated(cells: Cells): Stated | undefined {
  const checked = <Value>(column: Column, value: Value | undefined): Value | undefined => {
    if (value === undefined && cells.text(column) !== "") cells.reportUnread(column);
    return value;
  };
  const oneOf = <Word extends string>(words: readonly Word[], column: Column): Word | undefined =>
    words.find((word) => word === cells.text(column).toLowerCase());
  const gap = oneOf(GAPS, "gap");
  const trigger = oneOf(TRIGGERS, "trigger");
  const outcome = trigger && oneOf(OUTCOMES, "outcome");
  if (trigger && !outcome) cells.reportUnread("outcome");
  if (gap) checked("trigger", trigger);
  if (!trigger || !outcome) return gap && { gap };
  const turn = {
    trigger,
    outcome,
    lengthMs: checked("duration", readLengthMs(cells, "duration")),
    isFinished: !/^(?:0(?:[.,]0+)?|false|no?)$/i.test(cells.text("finished")),
    model: name(cells.text("model")),
    branch: name(cells.text("branch")),
    calls: checked("calls", readCount(cells, "calls")),
    blockedMs: checked("blocked", readLengthMs(cells, "blocked")),
  };
  return { gap, turn };
}

function readLengthMs(cells: Cells, column: Column): number | undefined {
  const seconds = cells.number(cells.text(column).replace(/\s*s(?:ec(?:onds?)?)?$/i, ""));
  return seconds === undefined ? undefined : Math.round(seconds * SECOND_MS);
}

/** A count has no fraction, so `1.200` can only be a thousand. `2.000` is left to the table's decimal mark. */
function readCount(cells: Cells, column: Column): number | undefined {
  const count = cells.number(cells.text(column).replace(/^([1-9]\d{0,2})[.,](?!000)(\d{3})$/, "$1$2"));
  return Number.isInteger(count) ? count : undefined;
}
