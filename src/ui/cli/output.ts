/** Where `--out` and the like send a file. */

import { once } from "node:events";
import { resolve } from "node:path";
import { refuseToOverwriteHistory } from "../../app/overwrite-guard.js";
import { type TextChunks, writeOutput } from "../../platform/editing/output-file.js";
import { explainError, Failure, getErrorCode } from "../../platform/errors.js";
import type { Context } from "./context.js";

type Write = (chunks: TextChunks) => Promise<void>;

/** Whether a file name stands for standard output, where nothing else may then be printed. */
export function isStandardOutput(file: string | undefined): boolean {
  return file === "-" || file === "/dev/stdout";
}

/**
 * Gives a function that writes to the file, or to standard output if none is named. It refuses a file that holds
 * history.
 */
export async function openOutput(context: Context, file: string | undefined): Promise<Write> {
  const { stdout } = context.streams;
  if (file === undefined || isStandardOutput(file)) {
    return async (chunks) => {
      for await (const chunk of chunks) if (!stdout.write(chunk)) await once(stdout, "drain");
    };
  }
  const path = resolve(context.cwd, file);
  await refuseToOverwriteHistory(context, path);
  return async (chunks) => {
    try {
      await writeOutput(path, chunks);
    } catch (error) {
      // The chunks are made while they are written, so an error without a system code such as ENOSPC is theirs.
      if (!getErrorCode(error).startsWith("E")) throw error;
      throw new Failure(`cannot write ${path}: ${explainError(error)}`);
    }
  };
}
