import { once } from "node:events";
import { createWriteStream } from "node:fs";
import { resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { refuseToOverwriteHistory } from "../../app/overwrite-guard.js";
import { causeOf, codeOf, Failure } from "../../platform/errors.js";
import type { Context } from "./context.js";

type Write = (chunks: AsyncIterable<string> | Iterable<string>) => Promise<void>;

/** Where a file of output goes: standard output if none is named, or `-`. A file that holds history is refused. */
export async function outputTo(context: Context, file: string | undefined): Promise<Write> {
  const { stdout } = context.streams;
  if (file === undefined || file === "-") {
    return async (chunks) => {
      for await (const chunk of chunks) if (!stdout.write(chunk)) await once(stdout, "drain");
    };
  }
  const path = resolve(context.cwd, file);
  await refuseToOverwriteHistory(context, path);
  return async (chunks) => {
    try {
      await pipeline(chunks, createWriteStream(path));
    } catch (error) {
      throw codeOf(error).startsWith("E") ? new Failure(`cannot write ${path}: ${causeOf(error)}`) : error;
    }
  };
}
