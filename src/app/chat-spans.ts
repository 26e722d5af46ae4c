import { intervalsOf } from "../core/intervals.js";
import { sum } from "../core/quantiles.js";
import type { Caps, Span } from "../core/span.js";
import { compute, EMPTY_SPAN, merge } from "../core/span.js";
import { loadChats } from "../store/load-chats.js";
import type { Store } from "./store.js";

/** The merged span of these chats. An id that is repeated counts once, and an unknown one adds nothing. */
export async function spanOfChats({ db }: Store, chatIds: readonly string[], caps: Caps): Promise<Span> {
  let span = { ...EMPTY_SPAN };
  for await (const chat of loadChats(db, [...new Set(chatIds)])) {
    const events = chat.spanEvents();
    // `compute` knows only roles, and so not that the wait for a timer is nobody's time.
    const activeMs = sum(intervalsOf(events, caps).map(({ startMs, endMs }) => endMs - startMs));
    span = merge(span, { ...compute(events, caps), activeMs });
  }
  return span;
}
