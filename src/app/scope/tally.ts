import { computeQuantiles } from "../../core/statistics.js";
import { type SpanFigures, seconds, toSpanFigures } from "../../core/time/figures.js";
import type { Interval } from "../../core/time/intervals.js";
import { TotalsAccumulator } from "../../core/time/intervals.js";
import type { ListedChat } from "./history.js";

export type Figures = SpanFigures & {
  readonly chats: number;
  readonly turns: number;
  readonly finished_turns: number;
  readonly turn_p10_s: number | null;
  readonly turn_p50_s: number | null;
  readonly turn_p90_s: number | null;
};

/** The time and the turns of one row of a report. */
export class Group {
  private readonly time = new TotalsAccumulator();
  private turns = 0;
  private readonly finishedMs: number[] = [];

  addTime(chat: ListedChat, interval: Interval): void {
    this.time.add(chat, interval);
  }

  addTurn(lengthMs: number, isFinished: boolean): void {
    this.turns++;
    if (isFinished) this.finishedMs.push(lengthMs);
  }

  figures(): Figures {
    const totals = this.time.totals();
    return {
      ...toSpanFigures(totals),
      chats: totals.chats,
      turns: this.turns,
      ...summariseTurnLengths(this.finishedMs),
    };
  }
}

export function summariseTurnLengths(
  lengthsMs: readonly number[],
): Pick<Figures, "finished_turns" | `turn_p${10 | 50 | 90}_s`> {
  const quantiles = computeQuantiles(lengthsMs);
  return {
    finished_turns: lengthsMs.length,
    turn_p10_s: seconds(quantiles?.p10Ms),
    turn_p50_s: seconds(quantiles?.p50Ms),
    turn_p90_s: seconds(quantiles?.p90Ms),
  };
}

/** The key is null where it is unknown. A tool's row has neither clock time nor sessions. */
export type KeyedFigures = Omit<Figures, "clock_s" | "sessions"> & {
  readonly key: string | null;
  readonly clock_s: number | null;
  readonly sessions: number | null;
};
