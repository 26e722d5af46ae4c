import { LONGEST_LINE_BYTES } from "../limits.js";

const LINE_FEED = 0x0a;

/**
 * Splits a stream of bytes into lines, at line feeds alone. `readline` also splits at U+2028, which occurs unescaped in
 * JSON strings. A line's bytes are valid only during its callback.
 */
export class LineSplitter {
  /** How many bytes have been read up to the end of the last whole line. */
  consumed = 0;
  /** How many lines were dropped for being over `LONGEST_LINE_BYTES`. */
  overlong = 0;
  /** The start of a line that has not ended yet, from earlier chunks. */
  private pieces: Buffer[] = [];
  private pendingBytes = 0;

  constructor(private readonly onLine: (bytes: Buffer, start: number, end: number) => void) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, start)) {
      const bytes = this.pendingBytes + end - start;
      if (bytes > LONGEST_LINE_BYTES) this.overlong++;
      else if (this.pendingBytes === 0) this.onLine(chunk, start, end);
      else this.onLine(Buffer.concat([...this.pieces, chunk.subarray(start, end)]), 0, bytes);
      if (this.pendingBytes > 0) this.pieces = [];
      this.pendingBytes = 0;
      this.consumed += bytes + 1;
      start = end + 1;
    }
    this.pendingBytes += chunk.length - start;
    if (this.pendingBytes > LONGEST_LINE_BYTES) this.pieces = [];
    else if (start < chunk.length) this.pieces.push(Buffer.from(chunk.subarray(start)));
  }

  /**
   * Offers a last line that has no line feed. It may be half written, so it is consumed only if `take` returns true.
   */
  finish(take: (line: Buffer) => boolean): void {
    if (this.pendingBytes > LONGEST_LINE_BYTES) this.overlong++;
    else if (this.pendingBytes > 0 && take(Buffer.concat(this.pieces))) this.consumed += this.pendingBytes;
  }
}
