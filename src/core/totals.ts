import { type Interval, buildIntervals } from "./intervals.js";
import { sortAscending } from "./quantiles.js";
import { type Caps, type Event, inTimeOrder, NO_TURN, type Span, type SpanEvent, withDefaultCaps } from "./span.js";

export type Totals = Span & {
  readonly agentMs: number;
  readonly humanMs: number;
  /** The length of the union of the counted intervals: chats in parallel count once. */
  readonly clockMs: number;
  readonly chats: number;
};

/** Adds up intervals. Give it one chat after another, each in time order. */
export class TotalsAccumulator {
  private agentMs = 0;
  private humanMs = 0;
  private messages = 0;
  private sessions = 0;
  private chats = 0;
  private firstMs = Infinity;
  private lastMs = -Infinity;
  private readonly startsMs: number[] = [];
  private readonly endsMs: number[] = [];
  private chat: unknown;
  private session = -1;

  add(chat: unknown, interval: Interval): void {
    const { startMs, endMs } = interval;
    if (interval.messages > 0) {
      this.messages += interval.messages;
      this.firstMs = Math.min(this.firstMs, startMs);
      this.lastMs = Math.max(this.lastMs, interval.lastEventMs);
    }

    if (interval.waiting) this.humanMs += endMs - startMs;
    else this.agentMs += endMs - startMs;
    if (chat !== this.chat) this.chats++;
    if (chat !== this.chat || interval.session !== this.session) this.sessions++;
    this.chat = chat;
    this.session = interval.session;
    if (this.endsMs.at(-1) === startMs) this.endsMs[this.endsMs.length - 1] = endMs;
    else {
      this.startsMs.push(startMs);
      this.endsMs.push(endMs);
    }
  }

  totals(): Totals {
    const startsMs = sortAscending(this.startsMs);
    const endsMs = sortAscending(this.endsMs);
    // With starts and ends sorted apart, the union has a hole exactly where a start passes the previous end.
    let clockMs = 0;
    for (let index = 0; index < endsMs.length; index++) {
      clockMs += (endsMs[index] ?? 0) - Math.max(startsMs[index] ?? 0, endsMs[index - 1] ?? -Infinity);
    }
    const { agentMs, humanMs, sessions, messages, chats } = this;
    return {
      activeMs: agentMs + humanMs,
      agentMs,
      humanMs,
      clockMs,
      // Where a gap is cut at an edge, calendar time reaches as far as the counted time does.
      wallMs: (endsMs.at(-1) ?? 0) - (startsMs[0] ?? 0),
      sessions,
      messages,
      chats,
      firstMs: messages > 0 ? this.firstMs : null,
      lastMs: messages > 0 ? this.lastMs : null,
    };
  }
}

/** The span of one chat's events, in any order. Events with no positive time are dropped. */
export function compute(events: readonly Event[], caps?: Partial<Caps>): Span {
  const ordered = inTimeOrder(events).map(({ role, atMs }) => ({ role, atMs, turn: NO_TURN }));
  return measureSpan(ordered, withDefaultCaps(caps));
}

export function measureSpan(events: readonly SpanEvent[], caps: Caps): Span {
  const accumulator = new TotalsAccumulator();
  for (const interval of buildIntervals(events, caps)) accumulator.add(events, interval);
  const { activeMs, wallMs, sessions, messages, firstMs, lastMs } = accumulator.totals();
  return { activeMs, wallMs, sessions, messages, firstMs, lastMs };
}
