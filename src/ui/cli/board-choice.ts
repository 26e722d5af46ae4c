import type { Board, BoardRow } from "../../app/live/board.js";
import { dismissalKey, rowId, withoutDismissed } from "../dismissal.js";

/** Which row of a live board is chosen, and which are dismissed. The choice follows its chat as the rows move. */
export class BoardChoice {
  private readonly dismissed = new Set<string>();
  private chosenId: string | null = null;

  visible(board: Board): Board {
    return withoutDismissed(board, this.dismissed);
  }

  chosen(rows: readonly BoardRow[]): BoardRow | undefined {
    return rows.find((row) => rowId(row) === this.chosenId) ?? rows[0];
  }

  move(rows: readonly BoardRow[], by: number): void {
    const chosen = this.chosen(rows);
    const next = chosen && rows[rows.indexOf(chosen) + by];
    if (next) this.chosenId = rowId(next);
  }

  dismiss(rows: readonly BoardRow[]): void {
    const chosen = this.chosen(rows);
    this.move(rows, chosen === rows.at(-1) ? -1 : 1);
    if (chosen) this.dismissed.add(dismissalKey(chosen));
  }

  restore(): void {
    this.dismissed.clear();
  }
}
