import type { Writable } from "node:stream";
import type { WriteStream } from "node:tty";

/** A stream that may be a terminal. */
export type Output = Writable & Partial<Pick<WriteStream, "isTTY" | "columns" | "rows">>;

const ENTER = "\u001b[?1049h\u001b[?25l\u001b[?7l";
const LEAVE = "\u001b[?7h\u001b[?25h\u001b[?1049l";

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
      // A line is cleared first, since clearing after a full one would take its last character.
      .map((line) => `\u001b[K${line}`)
      .join("\r\n");
    if (frame !== this.shown) this.output.write(`\u001b[H${frame}\u001b[J`);
    this.shown = frame;
  }

  close(): void {
    process.off("exit", this.restore);
    this.restore();
  }
}
