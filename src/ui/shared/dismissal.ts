/** A row that the user dismisses is hidden until its status changes. The terminal and the web app share this rule. */

import type { Board, BoardRow } from "../../app/live/board.js";

/** Identifies a row across changes of state: its chat's id, or the path of its ETA record. */
export function rowId({ chat, file }: BoardRow): string | null {
  return chat ?? file;
}

/** The key that is stored for a dismissed row. It includes the row's status, so the row reappears when that changes. */
export function dismissalKey(row: BoardRow): string {
  return `${rowId(row)} ${row.state} ${row.reason} ${row.since} ${row.unusual}`;
}

export function withoutDismissed(board: Board, dismissed: ReadonlySet<string>): Board {
  return { ...board, chats: board.chats.filter((row) => !dismissed.has(dismissalKey(row))) };
}
