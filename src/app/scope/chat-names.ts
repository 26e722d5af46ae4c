/** What a chat is called in every list, tooltip and notice. */

import { createIdShortener } from "../../core/chat-ids.js";
import { groupBy } from "../../core/collections.js";
import { SHORT_SHA_LENGTH, toRealBranch } from "../../core/commits.js";
import { type Calendar, MONTHS } from "../../core/time/calendar.js";
import { MINUTE_MS } from "../../core/time/durations.js";
import type { History, ListedChat } from "./history.js";

type Naming = { readonly history: History; readonly calendar: Calendar };

/**
 * A chat's title or, if it has none, its start, branch and commit: `9 Mar 10:00 · fix/dates · commit 3f2a1bc`. The
 * start comes first, so that a name which is cut short still differs from the others. Where those three do not tell a
 * chat apart, as in a batch of parallel runs, its id is added.
 *
 * A branch says as much of the work as a title does, so the name must stay out of what leaves the machine.
 */
export function nameChat(chat: ListedChat, { history, calendar }: Naming): string {
  const { id, title, first_ms, branch, commit } = chat;
  if (title !== null) return title;
  const namesakes = listNamesakes(chat, history).map((namesake) => namesake.id);
  const needsId = first_ms === null || namesakes.length > 1;
  const parts = [
    first_ms !== null && formatStart(first_ms, calendar),
    toRealBranch(branch),
    commit && `commit ${commit.slice(0, SHORT_SHA_LENGTH)}`,
    needsId && `chat ${createIdShortener(namesakes)(id)}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** Makes a function that names a chat by its id. An id that the history lacks is its own name. */
export function createChatNamer(naming: Naming): (id: string) => string {
  const chats = new Map(naming.history.chats.map((chat) => [chat.id, chat]));
  return (id) => {
    const chat = chats.get(id);
    return chat ? nameChat(chat, naming) : id;
  };
}

function formatStart(atMs: number, calendar: Calendar): string {
  const local = calendar.local(atMs);
  return `${local.getDate()} ${MONTHS[local.getMonth()]} ${calendar.label(atMs, "HH:mm")}`;
}

/** Each history's untitled chats are grouped once, since a list names every one of them. */
const namesakesByHistory = new WeakMap<History, ReadonlyMap<string, readonly ListedChat[]>>();

/** The untitled chats, this one included, that began in its minute and have its branch and its commit. */
function listNamesakes(chat: ListedChat, history: History): readonly ListedChat[] {
  const toKey = ({ first_ms, branch, commit }: ListedChat): string =>
    `${Math.floor((first_ms ?? 0) / MINUTE_MS)} ${toRealBranch(branch)} ${commit}`;
  let groups = namesakesByHistory.get(history);
  if (!groups) {
    const untitled = history.chats.filter(({ title }) => title === null);
    groups = groupBy(untitled, toKey);
    namesakesByHistory.set(history, groups);
  }
  return groups.get(toKey(chat)) ?? [];
}
