import { execFile } from "node:child_process";
import type { WriteStream } from "node:tty";

const ENTER = "\u001b[?1049h\u001b[?25l\u001b[?7l";
const LEAVE = "\u001b[?7h\u001b[?25h\u001b[?1049l";

/** The terminal's alternate screen, redrawn in place, with no cursor and no wrapping. */
export class Screen {
  private shown = "";
  private readonly restore = (): void => void this.output.write(LEAVE);

  constructor(private readonly output: WriteStream) {
    output.write(ENTER);
    output.on("resize", () => {
      this.shown = "";
    });
    process.once("exit", this.restore);
  }

  draw(text: string): void {
    const frame = text
      .split("\n")
      .slice(0, this.output.rows || undefined)
      .join("\u001b[K\r\n");
    if (frame !== this.shown) this.output.write(`\u001b[H${frame}\u001b[J`);
    this.shown = frame;
  }

  close(): void {
    process.off("exit", this.restore);
    this.restore();
  }
}

/** The text goes as an argument, never through a shell or into a script. */
export function notifyDesktop(text: string, onFailure: (program: string) => void): void {
  const script = ["on run argv", 'display notification (item 1 of argv) with title "nem"', "end run"];
  const [program, args] =
    process.platform === "darwin"
      ? ["osascript", [...script.flatMap((line) => ["-e", line]), "--", text]]
      : // Notification servers read the body as markup, and the summary as plain text.
        ["notify-send", ["--app-name=nem", "--", text]];
  execFile(program, args, (error) => error && onFailure(program));
}
