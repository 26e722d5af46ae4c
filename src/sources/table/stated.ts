import type { Stated } from "../../core/events.js";
import { amount, name } from "../../core/fields.js";
import type { Column } from "./columns.js";

const TRIGGERS = ["prompt", "answer", "automatic"] as const;
const OUTCOMES = ["done", "asked", "interrupted", "error", "unfinished"] as const;
const GAPS = ["agent", "human", "none"] as const;

/** What a row of nem's own export says beyond its role. Another table's column of the same name says nothing. */
export function statedIn(cell: (column: Column) => string): Stated | undefined {
  const oneOf = <Word extends string>(words: readonly Word[], column: Column): Word | undefined =>
    words.find((word) => word === cell(column).toLowerCase());
  const [gap, trigger, outcome] = [oneOf(GAPS, "gap"), oneOf(TRIGGERS, "trigger"), oneOf(OUTCOMES, "outcome")];
  if (!trigger || !outcome) return gap && { gap };
  const ms = (column: Column): number | undefined => amount(Math.round(secondsIn(cell(column)) * 1000));
  const turn = {
    trigger,
    outcome,
    lengthMs: ms("duration"),
    isFinished: !/^(?:0|false|no)$/i.test(cell("finished")),
    model: name(cell("model")),
    branch: name(cell("branch")),
    calls: amount(Number.parseInt(cell("calls").replace(/[,.'\s](?=\d{3})/g, ""), 10)),
    blockedMs: ms("blocked"),
  };
  return { gap, turn };
}

/** The export has up to three decimals, so the last comma or point is the decimal one. */
function secondsIn(typed: string): number {
  return typed === "" ? Number.NaN : Number(typed.replace(/['\u2019\s]|[,.](?=.*[,.])/g, "").replace(",", "."));
}
