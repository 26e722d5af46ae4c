/** The figures of single chats, for the web app, `nem export` and the library. */

import { measureSpan } from "../../core/time/intervals.js";
import { type Caps, EMPTY_SPAN, merge, type Span } from "../../core/time/span.js";
import { loadChats } from "../../store/archive/load-chats.js";
import type { ListedChat } from "../scope/history.js";
import { defineReport } from "../scope/report.js";
import { listChatsInRange, type Scope } from "../scope/scope.js";
import { type Figures, Group, tally } from "../scope/tally.js";
import type { Store } from "../store.js";

/** The columns that identify a chat in a list of chats, turns or calls. */
export type ChatLabel = { readonly chat: string; readonly project: string; readonly title: string | null };

/** Makes a function that adds the chat's title to a row of the store. */
export function createChatLabeller({ history }: Scope): (row: Omit<ChatLabel, "title">) => ChatLabel {
  const titles = new Map(history.chats.map(({ id, title }) => [id, title]));
  return ({ chat, project }) => ({ chat, project, title: titles.get(chat) ?? null });
}

export type ChatFigures = ChatLabel & Figures & Pick<ListedChat, "source" | "cost_usd">;

export const chatsReport = defineReport({
  name: "chats",
  summary: "Each chat, with its figures",
  options: {},
  read: listChatFigures,
});

/**
 * One chat. `chat` is null if the target is no chat. `figures` is null if the chat has no counted time, as before its
 * first reply.
 */
export type OneChat = {
  readonly chat: (ChatLabel & Pick<ListedChat, "source">) | null;
  readonly figures: ChatFigures | null;
};

export const chatReport = defineReport({
  name: "chat",
  summary: "One chat, with its figures if it has any",
  options: {},
  async read(scope): Promise<OneChat> {
    if (scope.target.is !== "chat") return { chat: null, figures: null };
    const { id, project, title, source } = scope.target.chat;
    const { chats } = await listChatFigures(scope);
    return { chat: { chat: id, project: project.name, title, source }, figures: chats[0] ?? null };
  },
});

/** Each chat's figures, the oldest chat first. A chat is listed under the project in which it began. */
export async function listChatFigures(
  scope: Scope,
): Promise<{ readonly total: Figures; readonly chats: readonly ChatFigures[] }> {
  const { total, groups } = await tally(scope, "chat", () => new Group());
  const byId = new Map(groups.map(({ key, ...figures }) => [key, figures]));
  const chats: ChatFigures[] = [];
  for (const { id, project, title, source, cost_usd } of await listChatsInRange(scope)) {
    const figures = byId.get(id);
    if (figures) chats.push({ ...figures, chat: id, project: project.name, title, source, cost_usd });
  }
  return { total, chats };
}

/** The merged span of these chats. An id that is repeated counts once, and an unknown one adds nothing. */
export async function measureChatsSpan({ db }: Store, chatIds: readonly string[], caps: Caps): Promise<Span> {
  let span = { ...EMPTY_SPAN };
  for await (const chat of loadChats(db, [...new Set(chatIds)]))
    span = merge(span, measureSpan(chat.spanEvents(), caps));
  return span;
}
