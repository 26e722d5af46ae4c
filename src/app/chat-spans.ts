import { type Caps, EMPTY_SPAN, merge, type Span } from "../core/span.js";
import { measureSpan } from "../core/totals.js";
import { loadChats } from "../store/load-chats.js";
import type { Store } from "./store.js";

/** The merged span of these chats. An id that is repeated counts once, and an unknown one adds nothing. */
export async function measureChatsSpan({ db }: Store, chatIds: readonly string[], caps: Caps): Promise<Span> {
  let span = { ...EMPTY_SPAN };
  for await (const chat of loadChats(db, [...new Set(chatIds)]))
    span = merge(span, measureSpan(chat.spanEvents(), caps));
  return span;
}
