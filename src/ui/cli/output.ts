import { once } from "node:events";
import { createWriteStream } from "node:fs";
import { resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { causeOf, codeOf, Failure } from "../../platform/errors.js";
import { filesAt } from "../../store/files.js";
import { storePath } from "../../store/open.js";
import type { Db } from "../../store/schema.js";
import type { Context } from "./context.js";

/** Streams to a file, or to standard output if there is none or it is `-`. */
export async function writeOut(
  context: Context,
  db: Db,
  file: string | undefined,
  chunks: AsyncIterable<string> | Iterable<string>,
): Promise<void> {
  if (file === undefined || file === "-") {
    for await (const chunk of chunks) if (!process.stdout.write(chunk)) await once(process.stdout, "drain");
    return;
  }
  const path = resolve(context.cwd, file);
  const [imported] = await filesAt(db, [path]);
  if (path.startsWith(storePath(context.dataFolder)) || (imported?.source && imported.source !== "table")) {
    throw new Failure(`${path} holds your history, and will not be overwritten. Choose another name.`);
  }
  try {
    await pipeline(chunks, createWriteStream(path));
  } catch (error) {
    throw codeOf(error).startsWith("E") ? new Failure(`cannot write ${path}: ${causeOf(error)}`) : error;
  }
}
