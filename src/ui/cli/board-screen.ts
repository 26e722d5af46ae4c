import { emitKeypressEvents } from "node:readline";
import type { Board, BoardRow } from "../../app/live/board.js";
import { goToChat } from "../../app/live/go-to.js";
import type { Answer } from "../../app/scope/report.js";
import { printable } from "../../core/printable.js";
import { causeOf } from "../../platform/errors.js";
import { Screen } from "../../platform/screen.js";
import { renderBoard } from "../render/board.js";
import { paragraphs, remark, wrap } from "../render/text.js";
import { viewOf } from "../render/view.js";
import { BoardChoice } from "./board-choice.js";
import type { Context } from "./context.js";

const KEYS = "↑↓ choose · Enter goes there · d dismisses · q quits";

/** The live board on a terminal, with its keys. */
export class BoardScreen {
  private readonly screen: Screen;
  private readonly choice = new BoardChoice();
  private answer: Answer<Board> | undefined;
  private rows: readonly BoardRow[] = [];
  private message = "";
  /** It is printed again on leaving, where it can be copied whole. */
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
    if (key === "q" || key === "^c" || key === "^d") this.quit();
    if (key === "up" || key === "k") this.choice.move(this.rows, -1);
    if (key === "down" || key === "j") this.choice.move(this.rows, 1);
    if (key === "d") this.choice.dismiss(this.rows);
    if (key === "u") this.choice.restore();
    if ((key === "return" || key === "enter") && chosen) this.goTo(chosen).catch((error) => this.say(causeOf(error)));
    this.say("");
  }

  private async goTo({ chat }: BoardRow): Promise<void> {
    const way = chat === null ? undefined : await goToChat(this.context, chat);
    this.commandLine = way?.is === "command" ? way.line : "";
    this.say(
      way?.is === "switched"
        ? ""
        : this.commandLine || "nem knows no pane of this chat, and no command that resumes it.",
    );
  }

  private draw(): void {
    if (!this.answer) return;
    const { context } = this;
    const board = this.choice.visible(this.answer.data);
    const limit = Math.max(1, (context.streams.stdout.rows || Infinity) - (board.stalls.length > 0 ? 15 : 10));
    const view = viewOf({ ...this.answer.scope, nowMs: context.now() }, context.terminal(), limit);
    const dismissed = this.answer.data.chats.length - board.chats.length;
    this.rows = board.chats.slice(0, limit);
    this.screen.draw(
      paragraphs(
        renderBoard(board, view, this.choice.chosen(this.rows)),
        this.message && wrap(this.message, view.terminal.width),
        remark(view.terminal, dismissed > 0 ? `${KEYS} · u shows ${dismissed} dismissed` : KEYS),
      ),
    );
  }
}
