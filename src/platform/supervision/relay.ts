/** Passes a command's output on, and sees it go by. */

import { spawn, spawnSync } from "node:child_process";
import { closeSync, constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { explainError, getErrorCode } from "../errors.js";

/** One of this process's own outputs. */
export type OwnOutput = { readonly fd: number; readonly stream: Writable };

/** What is still in a pipe when its command has exited comes within this. */
const DRAIN_MS = 200;

export class Relay {
  /** Why some of the output could not be written. */
  problem: string | undefined;
  private readonly pipe = openPipe();
  private reader: Readable | undefined;

  constructor(
    private readonly to: OwnOutput,
    private readonly onOutput: (chunk: Buffer) => void,
  ) {}

  /** For the command's `stdio`. */
  get inlet(): number | "pipe" {
    return this.pipe?.writeFd ?? "pipe";
  }

  /** Call it once the command is spawned, with the stream that Node made for it, if any. */
  start(own: Readable | null | undefined): void {
    if (this.pipe) closeSync(this.pipe.writeFd);
    this.reader = this.pipe
      ? new Socket({ fd: this.pipe.readFd, readable: true, writable: false })
      : (own ?? undefined);
    // A reader that has left, as `head` does, is then the command's to notice.
    this.to.stream.removeAllListeners("error").on("error", (error) => {
      if (getErrorCode(error) !== "EPIPE") this.problem = explainError(error);
      this.reader?.destroy();
    });
    this.reader?.on("data", this.onOutput).pipe(this.to.stream, { end: false });
  }

  /** What the command has left running keeps its output: `cat` takes the pipe over. */
  async finish(): Promise<void> {
    const { reader, pipe } = this;
    if (!reader || reader.destroyed) return;
    const closed = new Promise((resolve) => reader.once("close", resolve));
    do await Promise.race([closed, sleep(DRAIN_MS)]);
    while (!reader.destroyed && reader.isPaused());
    if (!reader.destroyed && pipe)
      spawn("cat", { stdio: [pipe.readFd, this.to.fd, "ignore"], detached: true })
        .on("error", () => undefined)
        .unref();
    reader.destroy();
  }
}

/** Node's own "pipe" is a socket, on which a script's `> /dev/stderr` fails. Undefined where there is no `mkfifo`. */
function openPipe(): { readFd: number; writeFd: number } | undefined {
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(tmpdir(), "nem-"));
    const path = join(folder, "output");
    spawnSync("mkfifo", [path]);
    return {
      readFd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK),
      writeFd: openSync(path, constants.O_WRONLY),
    };
  } catch {
    return undefined;
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
