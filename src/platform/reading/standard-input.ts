import { readSync } from "node:fs";
import { getErrorCode } from "../errors.js";
import { describeBytes, LONGEST_LINE_BYTES } from "../limits.js";

/** Reads standard input without `process.stdin`, whose streams take longer to load than the rest of a hook. */
export function readStandardInput(): Buffer {
  const chunks: Buffer[] = [];
  let totalBytes = 0;
  while (totalBytes <= LONGEST_LINE_BYTES) {
    const chunk = Buffer.allocUnsafe(64 * 1024);
    try {
      const length = readSync(0, chunk);
      if (length === 0) return Buffer.concat(chunks);
      chunks.push(chunk.subarray(0, length));
      totalBytes += length;
    } catch (error) {
      // Windows reports the end of a pipe as an error.
      if (getErrorCode(error) === "EOF") return Buffer.concat(chunks);
      if (getErrorCode(error) !== "EAGAIN") throw error;
      // The input is non-blocking and has nothing yet, so sleep for a millisecond.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
  throw new Error(`the payload is over the limit of ${describeBytes(LONGEST_LINE_BYTES)}`);
}
