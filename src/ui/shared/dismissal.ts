/** The rule by which a row leaves the board until it changes, on the terminal and in the web app. */

import type { Board, BoardRow } from "../../app/live/board.js";

/** It stays the same as the row changes. */
export function rowId({ chat, file }: BoardRow): string | null {
  return chat ?? file;
}

/** What is noted of a dismissed row. The row comes back when this changes. */
export function dismissalKey(row: BoardRow): string {
  return `${rowId(row)} ${row.state} ${row.reason} ${row.since} ${row.unusual}`;
}

export function withoutDismissed(board: Board, dismissed: ReadonlySet<string>): Board {
  return { ...board, chats: board.chats.filter((row) => !dismissed.has(dismissalKey(row))) };
}
