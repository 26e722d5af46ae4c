import type { Stated } from "../../core/events.js";
import { amount, name } from "../../core/fields.js";
import type { Column } from "./columns.js";

const TRIGGERS = ["prompt", "answer", "automatic"] as const;
const OUTCOMES = ["done", "asked", "interrupted", "error", "unfinished"] as const;
const GAPS = ["agent", "human", "none"] as const;

/**
 * What a row of nem's own export says beyond its role. Another table's column of the same name says nothing.
 * `unread` is told of each cell that holds something else than it should, and is then taken as empty.
 */
export function statedIn(cell: (column: Column) => string, unread: (column: Column) => void): Stated | undefined {
  const checked = <Value>(column: Column, value: Value | undefined): Value | undefined => {
    if (value === undefined && cell(column) !== "") unread(column);
    return value;
  };
  const oneOf = <Word extends string>(words: readonly Word[], column: Column): Word | undefined =>
    words.find((word) => word === cell(column).toLowerCase());
  const [gap, trigger] = [oneOf(GAPS, "gap"), oneOf(TRIGGERS, "trigger")];
  const outcome = trigger && oneOf(OUTCOMES, "outcome");
  if (trigger && !outcome) unread("outcome");
  if (gap) checked("trigger", trigger);
  if (!trigger || !outcome) return gap && { gap };
  const ms = (column: Column): number | undefined =>
    checked(column, amount(Math.round(secondsIn(cell(column)) * 1000)));
  const turn = {
    trigger,
    outcome,
    lengthMs: ms("duration"),
    isFinished: !/^(?:0|false|no)$/i.test(cell("finished")),
    model: name(cell("model")),
    branch: name(cell("branch")),
    calls: checked("calls", amount(Number.parseInt(cell("calls").replace(/[,.'\s](?=\d{3})/g, ""), 10))),
    blockedMs: ms("blocked"),
  };
  return { gap, turn };
}

/** The export has up to three decimals, so the last comma or point is the decimal one. */
function secondsIn(typed: string): number {
  return typed === ""
    ? Number.NaN
    : Number(
        typed
          .normalize("NFKC")
          .replace(/s(?:ec(?:onds?)?)?$/i, "")
          .replace(/['\u2019\s]|[,.](?=.*[,.])/g, "")
          .replace(",", "."),
      );
}
