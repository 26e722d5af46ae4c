/** The full-screen board of `nem watch`, and its keys. */

import { emitKeypressEvents } from "node:readline";
import type { Board, BoardRow } from "../../../../app/live/board.js";
import { goToChat } from "../../../../app/live/go-to-chat.js";
import type { Answer } from "../../../../app/scope/report.js";
import { printable } from "../../../../core/printable.js";
import { explainError } from "../../../../platform/errors.js";
import { Screen } from "../../../../platform/screen.js";
import { dismissalKey, rowId, withoutDismissed } from "../../../shared/dismissal.js";
import type { Context } from "../../context.js";
import { paragraphs, remark, wrap } from "../../terminal/text.js";
import { createView } from "../../terminal/view.js";
import { renderBoard } from "./board.js";

const KEY_HELP = "↑↓ choose · Enter goes there · d dismisses · q quits";

/** The live board on a terminal, with its keys. */
export class BoardScreen {
  private readonly screen: Screen;
  private readonly choice = new BoardChoice();
  private answer: Answer<Board> | undefined;
  private rows: readonly BoardRow[] = [];
  private message = "";
  /**
   * The shell command that opens the chat on which Enter was last pressed. It is printed again when the screen closes,
   * so that the user can copy all of it.
   */
  private commandLine = "";

  constructor(
    private readonly context: Context,
    private readonly quit: () => void,
  ) {
    const { stdin, stdout } = context.streams;
    this.screen = new Screen(stdout, () => this.draw());
    if (!stdin.setRawMode) return;
    emitKeypressEvents(stdin.setRawMode(true));
    stdin.on("keypress", (_, { name, ctrl }) => this.press(ctrl ? `^${name}` : name));
  }

  show(answer: Answer<Board>): void {
    this.answer = answer;
    this.draw();
  }

  say(message: string): void {
    this.message = message;
    this.draw();
  }

  close(): void {
    this.screen.close();
    this.context.streams.stdin.setRawMode?.(false).unref();
    if (this.commandLine) this.context.print(printable(this.commandLine));
  }

  private press(key: string): void {
    const chosen = this.choice.chosen(this.rows);
    switch (key) {
      case "q":
      case "^c":
      case "^d":
        this.quit();
        break;
      case "up":
      case "k":
        this.choice.move(this.rows, -1);
        break;
      case "down":
      case "j":
        this.choice.move(this.rows, 1);
        break;
      case "d":
        this.choice.dismiss(this.rows);
        break;
      case "u":
        this.choice.restore();
        break;
      case "return":
      case "enter":
        if (chosen) this.goTo(chosen).catch((error) => this.say(explainError(error)));
        break;
    }
    // Any key clears the last message, and draws the screen again.
    this.say("");
  }

  private async goTo({ chat, resume }: BoardRow): Promise<void> {
    const way = chat === null ? undefined : await goToChat(this.context, chat);
    this.commandLine = way?.is === "command" ? way.line : "";
    if (way?.is === "switched") this.say("");
    else if (this.commandLine === resume)
      this.say("nem knows no pane of this chat. Quit, and its resume line is printed again.");
    else this.say(this.commandLine || "nem knows no pane of this chat, and no command that resumes it.");
  }

  private draw(): void {
    if (!this.answer) return;
    const { data, scope } = this.answer;
    const board = this.choice.visible(data);
    const view = createView({ ...scope, nowMs: this.context.now() }, this.context.terminal());
    const dismissed = data.chats.length - board.chats.length;
    const renderFrame = (rows: readonly BoardRow[], isCompact: boolean): string =>
      paragraphs(
        renderBoard(board, { ...view, limit: rows.length }, { chosen: this.choice.chosen(rows), isCompact }),
        this.message && wrap(this.message, view.terminal.width),
        remark(view.terminal, dismissed > 0 ? `${KEY_HELP} · u shows ${dismissed} dismissed` : KEY_HELP),
      );
    const countExcessLines = (frame: string): number =>
      frame.split("\n").length - (this.context.streams.stdout.rows || Infinity);

    // If the board is too tall for the screen, first drop each row's second line, and then drop rows from the bottom.
    this.rows = board.chats;
    let frame = renderFrame(this.rows, false);
    if (countExcessLines(frame) > 0) frame = renderFrame(this.rows, true);
    while (countExcessLines(frame) > 0 && this.rows.length > 1) {
      this.rows = this.rows.slice(0, Math.max(1, this.rows.length - countExcessLines(frame)));
      frame = renderFrame(this.rows, true);
    }
    this.screen.draw(frame);
  }
}

/** Which row of a live board is chosen, and which are dismissed. The choice follows its chat as the rows move. */
class BoardChoice {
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
