import type { ChildProcessByStdio } from "node:child_process";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

/** `timeout` and systemd signal this process first, and the others within this long. */
const SPREAD_MS = 100;
/** A witness that takes longer to answer is taken to have seen nothing. */
const ANSWER_MS = 2000;

/**
 * A small shell that stands where a command does, and so gets each signal that is sent to the command's whole group,
 * terminal or service. Node does not say whom else a signal went to, and many programs take a second one as "quit now".
 */
export class SignalWitness {
  private readonly shell: ChildProcessByStdio<Writable, Readable, null>;
  private readonly seenAtMs = new Map<string, number>();
  private readonly questions: (() => void)[] = [];

  /** `isDetached` says that the command has a session of its own. */
  constructor(signals: readonly NodeJS.Signals[], isDetached: boolean) {
    this.shell = spawn("/bin/sh", ["-c", scriptFor(signals)], {
      cwd: "/",
      env: {},
      stdio: ["pipe", "pipe", "ignore"],
      detached: isDetached,
    });
    // With no witness every signal is passed on, which at worst repeats one.
    this.shell.on("error", () => undefined).stdin.on("error", () => undefined);
    createInterface(this.shell.stdout).on("line", (line) => {
      if (line === "") this.questions.shift()?.();
      else this.seenAtMs.set(line, performance.now());
    });
  }

  /** Has this process group killed should this process be, since a SIGKILL cannot be passed on. */
  guard(group: number): void {
    this.shell.stdin.write(`${group}\n`);
  }

  /** Whether the signal that this process has just got has reached the command too. */
  async hasSeen(signal: NodeJS.Signals): Promise<boolean> {
    const askedAtMs = performance.now();
    await sleep(SPREAD_MS);
    if (this.shell.stdin.writable) {
      const answered = new Promise<void>((resolve) => this.questions.push(resolve));
      this.shell.stdin.write("\n");
      await Promise.race([answered, sleep(ANSWER_MS, undefined, { ref: false })]);
    }
    return (this.seenAtMs.get(signal) ?? -Infinity) > askedAtMs - SPREAD_MS;
  }

  close(): void {
    this.shell.kill("SIGKILL");
  }
}

/** It prints the name of each signal, answers an empty line with one, and takes any other line for the group to guard. */
function scriptFor(signals: readonly NodeJS.Signals[]): string {
  return [
    ...signals.map((signal) => `trap 'echo ${signal}; signalled=1' ${signal.replace(/^SIG/, "")}`),
    "while :; do",
    "  signalled=",
    "  if read -r line; then",
    '    if [ "$line" ]; then group=$line; else echo; fi',
    '  elif [ -z "$signalled" ]; then break; fi',
    "done",
    'if [ "$group" ]; then kill -s KILL -- "-$group"; fi',
  ].join("\n");
}
