/** Reads a large file a chunk at a time, plain or compressed with zstd. */

import { readSync } from "node:fs";
import { Decompress, decompress } from "fzstd";
import { Failure } from "../errors.js";
import { describeBytes, LARGEST_EXPANSION_BYTES } from "../limits.js";
import { chunkBuffer } from "./skimmer.js";

/** Takes one chunk, and returns false to stop the reading. The bytes are valid only during the call. */
export type OnChunk = (bytes: Buffer) => boolean;

export function readChunks(file: number, from: number, onChunk: OnChunk): void {
  const chunk = chunkBuffer();
  let position = from;
  for (;;) {
    const length = readSync(file, chunk, 0, chunk.length, position);
    if (length === 0 || !onChunk(chunk.subarray(0, length))) return;
    position += length;
  }
}

export function readAt(file: number, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(file, bytes, 0, length, position));
}

const ZSTD_MAGIC = Buffer.from([0x28, 0xb5, 0x2f, 0xfd]);

export function isZstd(head: Buffer): boolean {
  return head.subarray(0, ZSTD_MAGIC.length).equals(ZSTD_MAGIC);
}

/** Like `readChunks`, for the content of a whole zstd file. */
export function decompressChunks(file: number, onChunk: OnChunk): void {
  let expandedBytes = 0;
  let wantsMore = true;
  const stream = new Decompress((block) => {
    expandedBytes += block.length;
    if (expandedBytes > LARGEST_EXPANSION_BYTES) {
      throw new Failure(`it expands to more than the limit of ${describeBytes(LARGEST_EXPANSION_BYTES)}`);
    }
    if (wantsMore) wantsMore = onChunk(Buffer.from(block.buffer, block.byteOffset, block.length));
  });
  try {
    readChunks(file, 0, (bytes) => {
      // The decompressor keeps what it is given, and the chunk's buffer is reused, so it gets a copy.
      stream.push(new Uint8Array(bytes));
      return wantsMore;
    });
    if (wantsMore) stream.push(new Uint8Array(), true);
  } catch (error) {
    throw error instanceof Failure ? error : new Failure("its zstd compression is damaged or cut short");
  }
}

/** The text of one small zstd value. Empty if it is damaged. */
export function decompressText(bytes: Uint8Array): string {
  try {
    return new TextDecoder().decode(decompress(bytes));
  } catch {
    // One damaged value must not prevent the rest of its transcript from being read.
    return "";
  }
}
