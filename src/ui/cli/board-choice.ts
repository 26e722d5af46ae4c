import type { Board, BoardRow } from "../../app/live/board.js";

const idOf = ({ chat, file }: BoardRow): string | null => chat ?? file;
/** A dismissed row comes back when this changes. */
const stateOf = (row: BoardRow): string => `${idOf(row)} ${row.state} ${row.reason} ${row.since} ${row.unusual}`;

/** Which row of a live board is chosen, and which are dismissed. The choice follows its chat as the rows move. */
export class BoardChoice {
  private readonly dismissed = new Set<string>();
  private chosenId: string | null = null;

  visible(board: Board): Board {
    return { ...board, chats: board.chats.filter((row) => !this.dismissed.has(stateOf(row))) };
  }

  chosen(rows: readonly BoardRow[]): BoardRow | undefined {
    return rows.find((row) => idOf(row) === this.chosenId) ?? rows[0];
  }

  move(rows: readonly BoardRow[], by: number): void {
    const chosen = this.chosen(rows);
    const next = chosen && rows[rows.indexOf(chosen) + by];
    if (next) this.chosenId = idOf(next);
  }

  dismiss(rows: readonly BoardRow[]): void {
    const chosen = this.chosen(rows);
    this.move(rows, chosen === rows.at(-1) ? -1 : 1);
    if (chosen) this.dismissed.add(stateOf(chosen));
  }

  restore(): void {
    this.dismissed.clear();
  }
}
