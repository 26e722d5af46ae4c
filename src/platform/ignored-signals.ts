/**
 * The signals that this process was meant to ignore. Node resets them all before any script runs, and again in each
 * child, so they are worked out from the surroundings and set anew for a command.
 */

import { spawnSync } from "node:child_process";
import { accessSync, constants as fileModes, readFileSync, readlinkSync, statSync } from "node:fs";
import { constants } from "node:os";
import { basename, delimiter, join } from "node:path";
import { isatty } from "node:tty";
import type { Environment } from "./environment.js";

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
