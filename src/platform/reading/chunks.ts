import { readSync } from "node:fs";
import { Decompress, decompress } from "fzstd";
import { Failure } from "../errors.js";
import { describeBytes, LARGEST_EXPANSION_BYTES } from "../limits.js";
import { chunkBuffer } from "./skimmer.js";

/** A chunk is valid only during the callback, which returns false to stop. */
export type OnChunk = (bytes: Buffer) => boolean;

export function readChunks(file: number, from: number, onChunk: OnChunk): void {
  const chunk = chunkBuffer();
  for (let position = from; ; ) {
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

export function decompressChunks(file: number, onChunk: OnChunk): void {
  let expandedBytes = 0;
  let wanted = true;
  const stream = new Decompress((block) => {
    expandedBytes += block.length;
    if (expandedBytes > LARGEST_EXPANSION_BYTES) {
      throw new Failure(`it expands to more than the limit of ${describeBytes(LARGEST_EXPANSION_BYTES)}`);
    }
    wanted &&= onChunk(Buffer.from(block.buffer, block.byteOffset, block.length));
  });
  try {
    readChunks(file, 0, (bytes) => {
      stream.push(new Uint8Array(bytes));
      return wanted;
    });
    if (wanted) stream.push(new Uint8Array(), true);
  } catch (error) {
    throw error instanceof Failure ? error : new Failure("its zstd compression is damaged or cut short");
  }
}

/** The text of one small compressed value. Empty if it is damaged. */
export function decompressText(bytes: Uint8Array): string {
  try {
    return new TextDecoder().decode(decompress(bytes));
  } catch {
    return "";
  }
}
