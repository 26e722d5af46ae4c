import type { Writable } from "node:stream";
import type { WriteStream } from "node:tty";

/** A stream that may be a terminal. */
export type Output = Writable & Partial<Pick<WriteStream, "isTTY" | "columns" | "rows">>;

/** Switches to the alternate screen, hides the cursor, and turns wrapping off. */
const ENTER = "\u001b[?1049h\u001b[?25l\u001b[?7l";
/** Undoes `ENTER`, in reverse order. */
const LEAVE = "\u001b[?7h\u001b[?25h\u001b[?1049l";
const CURSOR_HOME = "\u001b[H";
const CLEAR_LINE = "\u001b[K";
const CLEAR_BELOW = "\u001b[J";

/** The terminal's alternate screen, redrawn in place, with no cursor and no wrapping. */
export class Screen {
  private shown = "";
  private readonly restore = (): void => void this.output.write(LEAVE);

  constructor(
    private readonly output: Output,
    redraw: () => void,
  ) {
    output.write(ENTER);
    output.on("resize", () => {
      this.shown = "";
      redraw();
    });
    process.once("exit", this.restore);
  }

  draw(text: string): void {
    const frame = text
      .split("\n")
      .slice(0, this.output.rows || undefined)
      // Each line is cleared before it is written, since clearing after a full-width line would erase its last
      // character.
      .map((line) => CLEAR_LINE + line)
      .join("\r\n");
    if (frame !== this.shown) this.output.write(CURSOR_HOME + frame + CLEAR_BELOW);
    this.shown = frame;
  }

  close(): void {
    process.off("exit", this.restore);
    this.restore();
  }
}
