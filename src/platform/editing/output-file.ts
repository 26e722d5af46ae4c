/** Writes a command's output to the path that the user has named. */

import { createWriteStream, fstatSync, type Stats, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { discardDraft, removeDrafts } from "../files/atomic-file.js";
import { resolveRealPath } from "../files/identity.js";
import { chooseDraft, ENDING_SIGNALS, openDraft, putInPlace, requireWritable } from "./user-file.js";

export type TextChunks = AsyncIterable<string> | Iterable<string>;

/** Paths that name a descriptor which the caller has opened, and may go on writing to. */
const DESCRIPTOR = /^\/(?:dev\/(?:stdout|stderr|fd\/\d+)|proc\/[^/]+\/fd\/\d+)$/;
const STANDARD_OUTPUTS = [1, 2];

/** A file is replaced only once all the output is written. A pipe or a device gets the output as it comes. */
export async function writeOutput(path: string, chunks: TextChunks): Promise<void> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) return pipeline(chunks, createWriteStream(path));
  // A file that the shell has opened is appended to: the shell has emptied it already, unless it was told to append.
  if (DESCRIPTOR.test(path) || (stats && isOpenAsOutput(stats)))
    return pipeline(chunks, createWriteStream(path, { flags: "a" }));
  return replaceWith(resolveRealPath(path), chunks);
}

/** Whether the file is this process's own standard output or standard error. */
function isOpenAsOutput({ dev, ino }: Stats): boolean {
  // Windows is skipped: its file ids are too large to compare as numbers, and it has no path that leads to a
  // descriptor.
  if (process.platform === "win32") return false;
  return STANDARD_OUTPUTS.map((descriptor) => fstatSync(descriptor)).some((one) => one.dev === dev && one.ino === ino);
}

async function replaceWith(target: string, chunks: TextChunks): Promise<void> {
  requireWritable(target);
  removeDrafts(target);
  const draft = chooseDraft(target);
  const discardAndEnd = (signal: NodeJS.Signals): void => {
    discardDraft(draft);
    process.kill(process.pid, signal);
  };
  for (const signal of ENDING_SIGNALS) process.once(signal, discardAndEnd);
  try {
    const descriptor = openDraft(draft, target, { mode: 0o666 });
    await pipeline(chunks, createWriteStream(draft, { fd: descriptor, flush: true }));
    putInPlace(draft, target);
  } finally {
    for (const signal of ENDING_SIGNALS) process.off(signal, discardAndEnd);
    discardDraft(draft);
  }
}
