/**
 * Works out two things that Node does not report: which signals this process was meant to ignore, and whether a signal
 * that it receives has also reached the command that it supervises.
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

/**
 * The signals that this process was meant to ignore. Node resets them all before any script runs, and again in each
 * child, so they are worked out from the parent and the terminal.
 */
export function findIgnoredSignals(): NodeJS.Signals[] {
  if (process.platform === "win32") return [];
  const inherited = findIgnoredByParent();
  return IGNORABLE.filter((signal) => inherited.includes(signal) || (signal === "SIGHUP" && mayBeUnderNohup()));
}

/**
 * Guesses whether `nohup` started this process. Its only visible effect is to redirect the outputs away from the
 * terminal, and on Linux the input too.
 */
function mayBeUnderNohup(): boolean {
  const redirected = process.platform === "linux" ? [0, 1, 2] : [1, 2];
  return !redirected.some((fd) => isatty(fd));
}

/**
 * The ignored signals that this process would have inherited from its parent. A shell script passes on all that it
 * ignores. Other parents, including an interactive shell, ignore signals only for themselves, so only SIGHUP is taken
 * from them.
 */
function findIgnoredByParent(): NodeJS.Signals[] {
  const status = readParentStatus();
  // Bit N - 1 of the mask is set if signal N is ignored.
  const mask = BigInt(`0x${/^SigIgn:\s*([\da-f]+)$/m.exec(status)?.[1] ?? 0}`);
  const isIgnored = (signal: NodeJS.Signals): boolean => ((mask >> BigInt(constants.signals[signal] - 1)) & 1n) === 1n;
  // An interactive shell ignores SIGTTOU, for its job control.
  const isScript = SHELL.test(readParentProgram()) && !isIgnored("SIGTTOU");
  return IGNORABLE.filter(isIgnored).filter((signal) => {
    if (signal === "SIGHUP") return true;
    // Bash always ignores SIGQUIT for itself. It hands that on only in the background, where SIGINT is ignored too.
    if (signal === "SIGQUIT") return isScript && isIgnored("SIGINT");
    return isScript;
  });
}

function readParentStatus(): string {
  try {
    return readFileSync(`/proc/${process.ppid}/status`, "latin1");
  } catch {
    // Only Linux has this file. Elsewhere the parent is taken to ignore nothing.
    return "";
  }
}

function readParentProgram(): string {
  try {
    return basename(readlinkSync(`/proc/${process.ppid}/exe`));
  } catch {
    // Only Linux has this link, and only for the same user's processes. Without it, the parent is assumed not to be a
    // script.
    return "";
  }
}

/** A command line that starts the same command, in the same process, with the given signals ignored. */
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
  // GNU `env` is preferred to the `sh` below, since dash drops variables whose names it could not set, such as Bash's
  // exported functions. Running `env` under `env` shows whether it knows `--ignore-signal`.
  const hasGnuEnv = spawnSync("/usr/bin/env", [...env.slice(1), "/usr/bin/env"], { stdio: "ignore" }).status === 0;
  // `env` would take a program with `=` in its name for a variable.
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
      // The program is not in this folder, or cannot be run.
      return false;
    }
  });
}

/** The `timeout` program and systemd signal this process first, and then the command's processes within this time. */
const SPREAD_MS = 100;
/** If the witness's shell takes longer than this to answer, only the signals that it has already reported count. */
const ANSWER_MS = 2000;

/**
 * A small shell that is started in the same way as the supervised command, and so receives each signal that is sent to
 * the command's whole process group, terminal or service. It lets nem avoid forwarding a signal that the command
 * already has: Node does not say who else received a signal, and many programs take a second one as "quit now".
 */
export class SignalWitness {
  private readonly shell: ChildProcessByStdio<Writable, Readable, null>;
  private readonly seenAtMs = new Map<string, number>();
  /** The callers of `hasSeen` that wait for the shell's answer, oldest first. */
  private readonly questions: (() => void)[] = [];

  /** `isDetached` says that the command has a session of its own. */
  constructor(
    signals: readonly NodeJS.Signals[],
    isDetached: boolean,
    private readonly monotonicNow: () => number,
  ) {
    this.shell = spawn("/bin/sh", ["-c", buildWitnessScript(signals)], {
      cwd: "/",
      env: {},
      stdio: ["pipe", "pipe", "ignore"],
      detached: isDetached,
    });
    // With no witness every signal is passed on, which at worst repeats one.
    this.shell.on("error", () => undefined).stdin.on("error", () => undefined);
    createInterface(this.shell.stdout).on("line", (line) => {
      if (line === "") this.questions.shift()?.();
      else this.seenAtMs.set(line, this.monotonicNow());
    });
  }

  /** Tells the witness to kill the given process group if nem itself is killed, since nem cannot pass a SIGKILL on. */
  guard(group: number): void {
    this.shell.stdin.write(`${group}\n`);
  }

  /** Whether the signal that this process has just got has reached the command too. */
  async hasSeen(signal: NodeJS.Signals): Promise<boolean> {
    const askedAtMs = this.monotonicNow();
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

/**
 * The witness's script. It prints the name of each signal that it gets, answers an empty line with an empty line, and
 * takes any other line as the process group to kill when its input closes.
 */
function buildWitnessScript(signals: readonly NodeJS.Signals[]): string {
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
