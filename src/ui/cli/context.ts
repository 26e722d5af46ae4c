/** What every command is given: the host, the standard streams, and ways to print. */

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
  /** The file descriptors above 2 that nem inherited. `nem run` passes them on to the command that it runs. */
  readonly descriptors?: readonly number[];
};

/** The `Host` (clock, environment and folders), extended with the standard streams and ways to print. */
export type Context = Host & {
  readonly streams: Streams;
  terminal(): Terminal;
  /** Writes a line to standard output without escaping it. The caller must have made the text safe for a terminal. */
  print(text: string): void;
  /** Writes a message to standard error, where it stays out of data that is piped. */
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

const PROGRESS_BAR_WIDTH = 30;
const CLEAR_REST_OF_LINE = "\u001b[K";

/** No progress bar is shown until the process has run for this long. */
const QUIET_COMMAND_MS = 700;

/** No progress bar is shown until the current task has run for this long. */
const QUIET_TASK_MS = 150;

function createProgressBar(terminal: Output): OnProgress {
  let isShown = false;
  let taskStartMs: number | undefined;
  return (task, share) => {
    const uptimeMs = performance.now();
    if (share < 1) taskStartMs ??= uptimeMs;
    else taskStartMs = undefined;
    const isDue = taskStartMs !== undefined && uptimeMs >= QUIET_COMMAND_MS && uptimeMs - taskStartMs >= QUIET_TASK_MS;
    if (isDue) {
      const bar = drawBar(share, 1, PROGRESS_BAR_WIDTH).padEnd(PROGRESS_BAR_WIDTH);
      terminal.write(`\r${task} ${bar} ${percent(share)}${CLEAR_REST_OF_LINE}`);
    } else if (isShown) {
      terminal.write(`\r${CLEAR_REST_OF_LINE}`);
    }
    isShown = isDue;
  };
}
