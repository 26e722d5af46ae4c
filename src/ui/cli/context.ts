import type { Readable } from "node:stream";
import type { ReadStream } from "node:tty";
import type { Host } from "../../app/host.js";
import { printable, printableLines } from "../../core/printable.js";
import type { Output } from "../../platform/screen.js";
import type { Terminal } from "../render/text.js";
import type { Invocation } from "./host.js";
import { createHost } from "./host.js";
import { createProgressBar } from "./progress-bar.js";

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
