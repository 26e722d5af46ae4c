import { type Fields, isFields, parseJson } from "../sources/fields.js";
import { SOURCES } from "../sources/index.js";
import type { Reading, Source } from "../sources/source.js";

/** A transcript shows what it is within its first few records. */
const LINES_TO_RECOGNISE = 1000;

const decoder = new TextDecoder();

/** Hands a file's lines to its source, which it first finds by their content. */
export class RecordFeed {
  skippedLines = 0;
  private lines = 0;
  private unclaimed: Fields[] = [];

  constructor(
    private readonly reading: Reading,
    public source: Source | undefined,
  ) {}

  get isBlank(): boolean {
    return !this.source && this.lines === 0;
  }

  get isHopeless(): boolean {
    return !this.source && this.lines >= LINES_TO_RECOGNISE;
  }

  line(bytes: Buffer): void {
    if (!this.take(bytes)) this.skippedLines++;
  }

  /** False if the line is not a record. */
  take(bytes: Buffer): boolean {
    const line = decoder.decode(bytes);
    const record = parseJson(line);
    if (record === undefined && line.trim() === "") return true;
    this.lines++;
    if (isFields(record)) this.record(record);
    return isFields(record);
  }

  record(record: Fields): void {
    if (this.source) {
      this.source.read(record, this.reading);
      return;
    }
    this.source = SOURCES.find((source) => source.claims(record));
    this.unclaimed.push(record);
    if (this.source) for (const early of this.unclaimed.splice(0)) this.source.read(early, this.reading);
  }
}
