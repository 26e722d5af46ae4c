/** A dismissed row leaves the board until it changes. The terminal and the web app share this rule. */

import type { Board, BoardRow } from "../../app/live/board.js";

/** Identifies a row across changes of state: its chat's id, or the path of its ETA record. */
export function rowId({ chat, file }: BoardRow): string | null {
  return chat ?? file;
}

/** What is remembered of a dismissed row. The row comes back when its key changes. */
export function dismissalKey(row: BoardRow): string {
  return `${rowId(row)} ${row.state} ${row.reason} ${row.since} ${row.unusual}`;
}

export function withoutDismissed(board: Board, dismissed: ReadonlySet<string>): Board {
  return { ...board, chats: board.chats.filter((row) => !dismissed.has(dismissalKey(row))) };
}
