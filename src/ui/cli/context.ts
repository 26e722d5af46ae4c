import type { Readable } from "node:stream";
import type { ReadStream } from "node:tty";
import type { Host } from "../../app/host.js";
import type { OnProgress } from "../../core/collections.js";
import { percent } from "../../core/numbers.js";
import { printable, printableLines } from "../../core/printable.js";
import type { Output } from "../../platform/screen.js";
import { createHost, type Invocation } from "./host.js";
import { drawBar, type Terminal } from "./terminal/text.js";

type Streams = {
  readonly stdin: Readable & Partial<Pick<ReadStream, "isTTY" | "setRawMode">>;
  readonly stdout: Output;
  readonly stderr: Output;
  /** The descriptors above 2 that nem was started with, for a command that hands them on. */
  readonly descriptors?: readonly number[];
};

/** The host of a command, with its streams. */
export type Context = Host & {
  readonly streams: Streams;
  terminal(): Terminal;
  /** Writes a renderer's output, which is already safe for a terminal. */
  print(text: string): void;
  /** Writes what is no data to standard error. */
  note(text: string): void;
};

export function createContext(given: Invocation & Streams): Context {
  const { variables, stdout, stderr } = given;
  const note = (text: string): void => void stderr.write(`${printableLines(text)}\n`);
  return {
    ...createHost(given),
    streams: given,
    terminal: () => ({
      width: (stdout.isTTY && stdout.columns) || Number(variables.COLUMNS) || 80,
      colour: Boolean(stdout.isTTY) && !variables.NO_COLOR && variables.TERM !== "dumb",
    }),
    print: (text) => void stdout.write(`${text}\n`),
    note,
    warn: (problem) => note(`nem: ${printable(problem)}`),
    onProgress: stderr.isTTY ? createProgressBar(stderr) : undefined,
  };
}

const WIDTH = 30;
/** A command that is over sooner needs none, and nor does a short step of a long one. */
const FROM_MS = { command: 700, task: 150 };

export function createProgressBar(terminal: Output): OnProgress {
  let isShown = false;
  let sinceMs: number | undefined;
  return (task, share) => {
    const nowMs = performance.now();
    sinceMs = share < 1 ? (sinceMs ?? nowMs) : undefined;
    const isDue = sinceMs !== undefined && nowMs >= FROM_MS.command && nowMs - sinceMs >= FROM_MS.task;
    const line = `${task} ${drawBar(share, 1, WIDTH).padEnd(WIDTH)} ${percent(share)}`;
    if (isDue || isShown) terminal.write(`\r${isDue ? line : ""}\u001b[K`);
    isShown = isDue;
  };
}
