import { quantilesOf } from "../../core/quantiles.js";
import { TotalsAccumulator } from "../../core/totals.js";
import { type SpanFigures, seconds, spanFigures } from "../../core/units.js";

export type Figures = SpanFigures & {
  readonly chats: number;
  readonly turns: number;
  readonly finished_turns: number;
  readonly turn_p10_s: number | null;
  readonly turn_p50_s: number | null;
  readonly turn_p90_s: number | null;
};

/** The time and the turns of one row of a report. */
export class Group extends TotalsAccumulator {
  private turns = 0;
  private readonly finishedMs: number[] = [];

  addTurn(durationMs: number, finished: boolean): void {
    this.turns++;
    if (finished) this.finishedMs.push(durationMs);
  }

  figures(): Figures {
    const totals = this.totals();
    const quantiles = quantilesOf(this.finishedMs);
    return {
      ...spanFigures(totals),
      chats: totals.chats,
      turns: this.turns,
      finished_turns: this.finishedMs.length,
      turn_p10_s: seconds(quantiles?.p10Ms),
      turn_p50_s: seconds(quantiles?.p50Ms),
      turn_p90_s: seconds(quantiles?.p90Ms),
    };
  }
}

export type KeyedFigures = { readonly key: string | null } & Figures;

/** Makes a group, which may add up more than the usual figures. */
export type NewGroup<More> = () => Omit<Group, "figures"> & { figures(): Figures & More };

/** Groups by key. The key is null where it is unknown. */
export class Groups<More = unknown> {
  private readonly byKey = new Map<string | null, ReturnType<NewGroup<More>>>();

  constructor(private readonly newGroup: NewGroup<More>) {}

  at(key: string | null): ReturnType<NewGroup<More>> {
    let group = this.byKey.get(key);
    if (!group) {
      group = this.newGroup();
      this.byKey.set(key, group);
    }
    return group;
  }

  /** The most active first. */
  figures(): (KeyedFigures & More)[] {
    return [...this.byKey]
      .map(([key, group]) => ({ key, ...group.figures() }))
      .filter(({ chats, turns }) => chats + turns > 0)
      .sort((a, b) => b.active_s - a.active_s || compareKeys(a, b));
  }
}

export function compareKeys(a: KeyedFigures, b: KeyedFigures): number {
  return Number((a.key ?? "") > (b.key ?? "")) - Number((a.key ?? "") < (b.key ?? ""));
}
