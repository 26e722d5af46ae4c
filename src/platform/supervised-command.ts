import type { ChildProcess } from "node:child_process";
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import type { Environment } from "./environment.js";
import { causeOf, codeOf } from "./errors.js";
import type { Destination } from "./relay.js";
import { isSameFile, Relay } from "./relay.js";

export type Supervision = {
  readonly cwd: string;
  readonly variables: Environment["variables"];
  readonly outputs: readonly [stdout: Destination, stderr: Destination];
  /** It may have to be ended. It then gets a process group of its own, and its output is watched on a terminal too. */
  readonly isEndable: boolean;
  /** Makes the listener of one output. */
  listener(): (chunk: Buffer) => void;
};

export type Ending = {
  /** As a shell gives it. */
  readonly code: number;
  readonly signal?: string;
  /** It was passed a signal that asks a program to end. */
  readonly wasSignalled: boolean;
  /** Why it could not be started. */
  readonly problem?: string;
  /** Why some of its output could not be written. */
  readonly lostOutput?: string;
};

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
const USER_SIGNALS = process.platform === "win32" ? [] : (["SIGUSR1", "SIGUSR2"] as const);
/** How long a command has between SIGTERM and SIGKILL. */
const GRACE_MS = 5000;

/** A command that runs as if it stood in this process's place: with its input, its output and its signals. */
export class SupervisedCommand {
  readonly ended: Promise<Ending>;
  private child: ChildProcess | undefined;
  private ending: Promise<void> | undefined;
  private readonly hasGroup: boolean;

  constructor(words: readonly string[], supervision: Supervision) {
    this.hasGroup = supervision.isEndable && process.platform !== "win32";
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

  private async run(
    [program = "", ...args]: readonly string[],
    { cwd, variables, outputs, isEndable, listener }: Supervision,
  ): Promise<Ending> {
    const relayTo = (to: Destination): Relay | undefined =>
      isatty(to.fd) && !isEndable ? undefined : new Relay(to, listener());
    const out = relayTo(outputs[0]);
    const err = typeof out?.inlet === "number" && isSameFile(outputs[0].fd, outputs[1].fd) ? out : relayTo(outputs[1]);
    let wasSignalled = false;
    const pass = (signal: NodeJS.Signals): void => {
      wasSignalled ||= ENDING_SIGNALS.some((ending) => ending === signal);
      // A terminal has sent it to the command too, and a second Ctrl-C means more to many programs.
      const isFromKeys = !this.hasGroup && isatty(0) && (signal === "SIGINT" || signal === "SIGQUIT");
      if (!isFromKeys) this.send(signal);
    };
    for (const signal of [...ENDING_SIGNALS, ...USER_SIGNALS]) process.on(signal, pass);

    const exited = new Promise<Omit<Ending, "wasSignalled">>((resolve, reject) => {
      const stdio = [0, out?.inlet ?? outputs[0].fd, err?.inlet ?? outputs[1].fd];
      this.child = spawn(program, args, { cwd, env: variables, stdio, detached: this.hasGroup });
      this.child
        .on("error", reject)
        .on("exit", (code, signal) =>
          resolve(signal ? { code: 128 + constants.signals[signal], signal } : { code: code ?? 1 }),
        );
    }).catch((error) =>
      codeOf(error) === "ENOENT" ? { code: 127, problem: "no such program" } : { code: 126, problem: causeOf(error) },
    );
    out?.start(this.child?.stdout);
    if (err !== out) err?.start(this.child?.stderr);
    const ending = await exited;
    await this.ending;
    for (const signal of [...ENDING_SIGNALS, ...USER_SIGNALS]) process.off(signal, pass);
    await Promise.all([...new Set([out, err])].map((relay) => relay?.finish()));
    return { ...ending, wasSignalled, lostOutput: out?.problem ?? err?.problem };
  }

  /** False once there is nobody to get it. */
  private send(signal: NodeJS.Signals | 0): boolean {
    try {
      return this.pid !== undefined && process.kill(this.hasGroup ? -this.pid : this.pid, signal);
    } catch {
      return false;
    }
  }
}
