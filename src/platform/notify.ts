import { execFile } from "node:child_process";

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
