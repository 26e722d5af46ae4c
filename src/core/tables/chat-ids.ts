/** Tables often count their chats from 1, so two may give one id to different chats. The later is stored as `1~table2`. */

export const NAMESAKE_INFIX = "~table";

const NAMESAKE_SUFFIX = new RegExp(`(?:${NAMESAKE_INFIX}\\d+)+$`);

/** The id that a chat had in its own table. */
export function idInTable(chat: string): string {
  return chat.replace(NAMESAKE_SUFFIX, "");
}

/** The first id for a chat of this typed id that is not taken. */
export function findFreeId(typed: string, isTaken: (chat: string) => boolean): string {
  let chat = typed;
  for (let ordinal = 2; isTaken(chat); ordinal++) chat = `${typed}${NAMESAKE_INFIX}${ordinal}`;
  return chat;
}

/** Whether it looks random or holds a timestamp, as a UUID does and `1` or `support-12` does not. */
export function isUniqueId(id: string): boolean {
  const chat = idInTable(id);
  const digitRuns = chat.match(/\d+/g) ?? [];
  const mixes = chat.match(/\d[a-z]|[a-z]\d|[a-z][A-Z]/g) ?? [];
  return digitRuns.join("").length >= 10 || (chat.length >= 8 && mixes.length >= 3);
}
