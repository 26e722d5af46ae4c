import { createWriteStream, fstatSync, type Stats, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { discardDraft, removeDrafts } from "../files/atomic-file.js";
import { resolveRealPath } from "../files/identity.js";
import { chooseDraft, ENDING_SIGNALS, openDraft, putInPlace, requireWritable } from "./user-file.js";

export type TextChunks = AsyncIterable<string> | Iterable<string>;

/** Names of a descriptor that the caller has opened, and may go on writing to. */
const DESCRIPTOR = /^\/(?:dev\/(?:stdout|stderr|fd\/\d+)|proc\/[^/]+\/fd\/\d+)$/;
const STANDARD_OUTPUTS = [1, 2];

/** Writes a command's output. A file is replaced only once all of it is written. A pipe or a device gets it as it comes. */
export async function writeOutput(path: string, chunks: TextChunks): Promise<void> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) return pipeline(chunks, createWriteStream(path));
  // The shell has emptied the file already, unless it was told to append.
  if (DESCRIPTOR.test(path) || (stats && isOpenAsOutput(stats)))
    return pipeline(chunks, createWriteStream(path, { flags: "a" }));
  return replaceWith(resolveRealPath(path), chunks);
}

function isOpenAsOutput({ dev, ino }: Stats): boolean {
  // Only Windows has ids that a number cannot hold, and it has no path that leads to a descriptor.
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
