import type { Caps, Span } from "../core/span.js";
import { compute, EMPTY_SPAN, merge } from "../core/span.js";
import { loadChats } from "../store/load-chats.js";
import type { Store } from "./store.js";

/** The merged span of these chats. An id that is repeated counts once, and an unknown one adds nothing. */
export async function spanOfChats({ db }: Store, chatIds: readonly string[], caps: Caps): Promise<Span> {
  let span = { ...EMPTY_SPAN };
  for await (const chat of loadChats(db, [...new Set(chatIds)])) span = merge(span, compute(chat.spanEvents(), caps));
  return span;
}
