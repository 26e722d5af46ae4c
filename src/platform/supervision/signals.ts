/**
 * The signals that this process was meant to ignore. Node resets them all before any script runs, and again in each
 * child, so they are worked out from the surroundings and set anew for a command.
 */

import { type ChildProcessByStdio, spawn, spawnSync } from "node:child_process";
import { accessSync, constants as fileModes, readFileSync, readlinkSync, statSync } from "node:fs";
import { constants } from "node:os";
import { basename, delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import type { Environment } from "../environment.js";

const IGNORABLE = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGPIPE"] as const;

const SHELL = /^(?:ba|da|a|z|m?k)?sh$/;

export function findIgnoredSignals(): NodeJS.Signals[] {
  if (process.platform === "win32") return [];
  const inherited = findIgnoredByParent();
  return IGNORABLE.filter((signal) => inherited.includes(signal) || (signal === "SIGHUP" && mayBeUnderNohup()));
}

/** `nohup` leaves no trace but that it takes the outputs off the terminal, and on Linux the input too. */
function mayBeUnderNohup(): boolean {
  return !(process.platform === "linux" ? [0, 1, 2] : [1, 2]).some((fd) => isatty(fd));
}

/**
 * What a script ignores, its commands ignore too. Other parents, an interactive shell among them, ignore signals for
 * themselves alone, so of those only a hang-up counts.
 */
function findIgnoredByParent(): NodeJS.Signals[] {
  const status = readParentStatus();
  const mask = BigInt(`0x${/^SigIgn:\s*([\da-f]+)$/m.exec(status)?.[1] ?? 0}`);
  const isIgnored = (signal: NodeJS.Signals): boolean => ((mask >> BigInt(constants.signals[signal] - 1)) & 1n) === 1n;
  const isScript = SHELL.test(readParentProgram()) && !isIgnored("SIGTTOU");
  return IGNORABLE.filter((signal) => {
    // Bash always ignores SIGQUIT for itself. It hands that on in the background, where SIGINT is ignored too.
    const isHandedOn = signal === "SIGHUP" || (isScript && (signal !== "SIGQUIT" || isIgnored("SIGINT")));
    return isHandedOn && isIgnored(signal);
  });
}

function readParentStatus(): string {
  try {
    return readFileSync(`/proc/${process.ppid}/status`, "latin1");
  } catch {
    // Only Linux tells.
    return "";
  }
}

function readParentProgram(): string {
  try {
    return basename(readlinkSync(`/proc/${process.ppid}/exe`));
  } catch {
    // Only Linux tells, and only of the same user's processes.
    return "";
  }
}

/** The words that start the same command, in the same process, with these signals ignored. */
export function wrapToIgnoreSignals(
  signals: readonly NodeJS.Signals[],
  words: readonly string[],
  variables: Environment["variables"],
): readonly string[] {
  const [program = ""] = words;
  // A command that cannot be started is left to fail in the ordinary way.
  if (signals.length === 0 || !isOnPath(program, variables)) return words;
  const names = signals.map((signal) => signal.replace(/^SIG/, ""));
  const env = ["/usr/bin/env", `--ignore-signal=${names.join(",")}`, "--"];
  // GNU `env` comes first, since dash drops variables whose names it could not set, such as Bash's exported functions.
  const hasGnuEnv = spawnSync("/usr/bin/env", [...env.slice(1), "/usr/bin/env"], { stdio: "ignore" }).status === 0;
  if (hasGnuEnv && !program.includes("=")) return [...env, ...words];
  return ["/bin/sh", "-c", `trap '' ${names.join(" ")}; exec "$@"`, "sh", ...words];
}

function isOnPath(program: string, { PATH = "/usr/bin:/bin" }: Environment["variables"]): boolean {
  const paths = program.includes("/") ? [program] : PATH.split(delimiter).map((folder) => join(folder, program));
  return paths.some((path) => {
    try {
      accessSync(path, fileModes.X_OK);
      return statSync(path).isFile();
    } catch {
      // It is not in this folder.
      return false;
    }
  });
}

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
