import type { ChildProcess } from "node:child_process";
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import type { Environment } from "../environment.js";
import { explainError, getErrorCode } from "../errors.js";
import { areOpenOnSameFile, isWritable } from "./descriptors.js";
import type { OwnOutput } from "./relay.js";
import { Relay } from "./relay.js";
import { SignalWitness, wrapToIgnoreSignals } from "./signals.js";

/** What this process was started with, and hands on. */
export type InheritedState = {
  readonly outputs: readonly [stdout: OwnOutput, stderr: OwnOutput];
  /** Those above 2. */
  readonly descriptors: readonly number[];
  readonly ignoredSignals: readonly NodeJS.Signals[];
};

export type Supervision = InheritedState & {
  readonly variables: Environment["variables"];
  /** It may have to be ended. It then gets a process group of its own, and its output is watched on a terminal too. */
  readonly isEndable: boolean;
  /** Makes the listener of one output. */
  listener(): (chunk: Buffer) => void;
};

export type CommandExit = {
  /** As a shell gives it. */
  readonly code: number;
  readonly signal?: string;
  /** It got a signal that asks a program to end, and that it was not meant to ignore. */
  readonly wasSignalled: boolean;
  /** Why it could not be started. */
  readonly problem?: string;
  /** Why some of its output could not be written. */
  readonly lostOutput?: string;
};

const IS_WINDOWS = process.platform === "win32";
const ENDING_SIGNALS: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
const PASSED_SIGNALS: readonly NodeJS.Signals[] = IS_WINDOWS
  ? ENDING_SIGNALS
  : [...ENDING_SIGNALS, "SIGUSR1", "SIGUSR2", "SIGALRM"];
/** How long a command has between SIGTERM and SIGKILL. */
const GRACE_MS = 5000;

/** A command that runs as if it stood in this process's place: with its input, its output and its signals. */
export class SupervisedCommand {
  readonly ended: Promise<CommandExit>;
  /** Its output may still be on its way. */
  hasExited = false;
  private wasSignalled = false;
  private child: ChildProcess | undefined;
  private ending: Promise<void> | undefined;
  private readonly hasGroup: boolean;

  constructor(words: readonly string[], supervision: Supervision) {
    this.hasGroup = supervision.isEndable && !IS_WINDOWS;
    this.ended = this.run(words, supervision);
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  /** Ends its whole process group. */
  end(): void {
    this.ending ??= (async () => {
      this.send("SIGTERM");
      for (let waitedMs = 0; waitedMs < GRACE_MS && this.send(0); waitedMs += 50) await sleep(50);
      this.send("SIGKILL");
    })();
  }

  private async run(words: readonly string[], supervision: Supervision): Promise<CommandExit> {
    const { variables, outputs, descriptors, ignoredSignals, isEndable, listener } = supervision;
    const relayTo = (to: OwnOutput): Relay | undefined =>
      isatty(to.fd) && !isEndable ? undefined : new Relay(to, listener());
    const out = relayTo(outputs[0]);
    // One relay serves all the descriptors that share a file, which keeps the order of what is written to them.
    const sharesOut = typeof out?.inlet === "number" && areOpenOnSameFile(outputs[0].fd, outputs[1].fd);
    const err = sharesOut ? out : relayTo(outputs[1]);
    const inletFor = (fd: number): number => {
      if (isatty(fd) || !isWritable(fd)) return fd;
      const inlet = (
        areOpenOnSameFile(fd, outputs[0].fd) ? out : areOpenOnSameFile(fd, outputs[1].fd) ? err : undefined
      )?.inlet;
      return typeof inlet === "number" ? inlet : fd;
    };
    const stdio: (number | "pipe" | "ignore")[] = [0, out?.inlet ?? outputs[0].fd, err?.inlet ?? outputs[1].fd];
    for (let fd = 3; fd <= Math.max(...descriptors); fd++)
      stdio.push(descriptors.includes(fd) ? inletFor(fd) : "ignore");

    const [program = "", ...args] = wrapToIgnoreSignals(ignoredSignals, words, variables);
    const witness = IS_WINDOWS ? undefined : new SignalWitness(PASSED_SIGNALS, this.hasGroup);
    const stopPassing = this.passSignals(witness, ignoredSignals);
    const exited = new Promise<Omit<CommandExit, "wasSignalled">>((resolve, reject) => {
      this.child = spawn(program, args, { env: variables, stdio, detached: this.hasGroup });
      this.child
        .on("error", reject)
        .on("exit", (code, signal) =>
          resolve(signal ? { code: 128 + constants.signals[signal], signal } : { code: code ?? 1 }),
        );
    }).catch((error) =>
      getErrorCode(error) === "ENOENT"
        ? { code: 127, problem: "no such program" }
        : { code: 126, problem: explainError(error) },
    );
    if (this.hasGroup && this.pid !== undefined) witness?.guard(this.pid);
    out?.start(this.child?.stdout);
    if (err !== out) err?.start(this.child?.stderr);
    const ending = await exited;
    this.hasExited = true;
    await this.ending;
    witness?.close();
    stopPassing();
    await Promise.all([...new Set([out, err])].map((relay) => relay?.finish()));
    return { ...ending, wasSignalled: this.wasSignalled, lostOutput: out?.problem ?? err?.problem };
  }

  /** Sees to it that the command gets each of this process's signals, once. Gives the function that stops that. */
  private passSignals(witness: SignalWitness | undefined, ignored: readonly NodeJS.Signals[]): () => void {
    const pending = new Set<NodeJS.Signals>();
    const pass = async (signal: NodeJS.Signals): Promise<void> => {
      this.wasSignalled ||= ENDING_SIGNALS.includes(signal) && !ignored.includes(signal);
      // `timeout` signals its child and at once its group, which the system would merge for the command itself.
      if (pending.has(signal)) return;
      pending.add(signal);
      // A console on Windows sends its keys to every process in it.
      const isForAll = witness ? await witness.hasSeen(signal) : isatty(0) && signal === "SIGINT";
      pending.delete(signal);
      if (this.hasExited || this.pid === undefined) return;
      // One that is ignored is passed on too, since a program may still choose to catch it.
      if (!isForAll) this.send(signal);
      // A command that has made a group of its own, as `timeout` does, has missed the signal to this one. For any
      // other command there is no group of its id.
      else if (!this.hasGroup && !IS_WINDOWS) signalProcess(-this.pid, signal);
    };
    const listeners = new Map<NodeJS.Signals, () => void>(
      PASSED_SIGNALS.map((signal) => [signal, () => void pass(signal)]),
    );
    if (this.hasGroup) {
      // A group with no terminal takes no notice of Ctrl-Z's own signal.
      listeners.set("SIGTSTP", () => {
        this.send("SIGSTOP");
        process.kill(process.pid, "SIGSTOP");
      });
      for (const signal of ["SIGCONT", "SIGWINCH"] as const) listeners.set(signal, () => this.send(signal));
    }
    for (const [signal, listener] of listeners) process.on(signal, listener);
    return () => {
      for (const [signal, listener] of listeners) process.off(signal, listener);
    };
  }

  /** False once there is nobody to get it. */
  private send(signal: NodeJS.Signals | 0): boolean {
    return this.pid !== undefined && signalProcess(this.hasGroup ? -this.pid : this.pid, signal);
  }
}

/** A negative id is a process group's. */
function signalProcess(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    // It has gone, or has become another user's.
    return false;
  }
}
