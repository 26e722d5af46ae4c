/**
 * Turns a file's lines into records, and hands them to the format that claims them. A record is one line of JSON, an
 * item of a JSON array, or a pretty-printed document of many lines.
 */

import { type Fields, isFields, parseJson, time } from "../../core/fields.js";
import { hashKey } from "../../core/hash.js";
import { Failure } from "../../platform/errors.js";
import { describeBytes, LARGEST_DOCUMENT_BYTES } from "../../platform/limits.js";
import { skim } from "../../platform/reading/skimmer.js";
import { FORMATS } from "../index.js";
import type { Format } from "../reading/format.js";
import type { Reading } from "../reading/reading.js";
import { UNTIMED_AGENTS, type UntimedAgent } from "../untimed.js";

/** Reading stops after this many records if no format has claimed one. A transcript is recognised within a few. */
const RECORDS_TO_RECOGNISE = 1000;

const decoder = new TextDecoder();

export class RecordFeed {
  /** No line has held anything but white space so far. */
  isBlank = true;
  /** A pretty-printed document was begun and not finished, or was not JSON after all. */
  hasBrokenDocument = false;
  private badLines = 0;
  /** The records read while no format has claimed the file. They are all passed to the format that claims it. */
  private unclaimed: Fields[] = [];
  private document: JsonDocument | undefined;

  /** `format` is the format that the previous pass found, if this pass resumes where that one stopped. */
  constructor(
    private readonly reading: Reading,
    public format: Format | undefined,
  ) {}

  /**
   * True once `RECORDS_TO_RECOGNISE` records have been read with no format claiming one. The rest of the file is then
   * skipped.
   */
  get isHopeless(): boolean {
    return !this.format && this.unclaimed.length >= RECORDS_TO_RECOGNISE;
  }

  /** The agent that wrote the file, if that is one whose files have no times. */
  get untimedAgent(): UntimedAgent | undefined {
    return UNTIMED_AGENTS.find(({ claims }) => this.unclaimed.some(claims));
  }

  /**
   * How many lines could not be read. This is 0 for a format that allows plain text between its records, such as a log.
   */
  get skippedLines(): number {
    return this.format && !this.format.readLine ? this.badLines : 0;
  }

  /** Takes one whole line. */
  line(bytes: Buffer, start = 0, end = bytes.length): void {
    this.reading.line++;
    if (this.takeSkimmed(bytes, start, end)) return;
    const line = decoder.decode(bytes.subarray(start, end));
    const firstRecord = this.parseFirstRecord(line);
    if (firstRecord) {
      this.isBlank = false;
      this.format = this.findFormat(firstRecord);
      // The first record is parsed again through the format's projection, so that all records have the same object
      // shape. The reader runs far faster that way.
      if (!this.takeSkimmed(bytes, start, end)) this.takeRecord(firstRecord);
      return;
    }
    if (!this.addToDocument(line)) this.takeOrSkip(line);
  }

  /** Takes a last line that has no line feed, and so may be half written. False if it is left for the next pass. */
  lastLine(bytes: Buffer): boolean {
    this.reading.line++;
    const isTaken = this.takeUnfinishedLine(bytes);
    // The count is undone, since the next pass counts this line when it reads the line feed.
    this.reading.line--;
    return isTaken;
  }

  finish(): void {
    this.giveUpDocument();
    this.format?.finish?.(this.reading);
  }

  private takeUnfinishedLine(bytes: Buffer): boolean {
    if (this.takeSkimmed(bytes, 0, bytes.length)) return true;
    const line = decoder.decode(bytes);
    if (this.document && this.addToDocument(line)) return true;
    return this.takeText(line);
  }

  /** The line's record, if the line is the first of its file and holds one JSON object. */
  private parseFirstRecord(line: string): Fields | undefined {
    if (!this.isBlank || this.format || this.document || !line.startsWith('{"')) return undefined;
    const value = parseJson(line);
    return isFields(value) ? value : undefined;
  }

  private findFormat(record: Fields): Format | undefined {
    return FORMATS.find((format) => format.claims(record, this.reading.path));
  }

  private takeRecord(record: Fields): void {
    this.reading.recordTimesMs?.push(time(record.timestamp));
    if (this.format) {
      this.format.read(record, this.reading);
      return;
    }
    this.unclaimed.push(record);
    this.format = this.findFormat(record);
    if (!this.format) return;
    for (const waiting of this.unclaimed.splice(0)) this.format.read(waiting, this.reading);
  }

  /** The fast path, which parses only the fields in the format's projection. False if the line must be parsed whole. */
  private takeSkimmed(bytes: Buffer, start: number, end: number): boolean {
    if (this.document) return false;
    const projection = this.format?.projection?.(this.reading);
    if (!projection) return false;
    const record = skim(bytes, start, end, projection);
    if (record === undefined) return false;
    // Null is a record that the projection's filter has passed over.
    if (record !== null) this.takeRecord(record);
    return true;
  }

  private takeOrSkip(line: string): void {
    if (this.takeText(line)) return;
    this.badLines++;
    this.reading.digest = hashKey(line, this.reading.digest);
    this.format?.skipLine?.(this.reading);
  }

  /** False if the line holds nothing that can be read. */
  private takeText(line: string): boolean {
    const start = line.search(/\S/);
    if (start < 0) return true;
    this.isBlank = false;
    if ("{[".includes(line.charAt(start)) && this.takeJson(parseJson(line))) return true;

    // A progress display, and an old Mac, end their lines with a carriage return alone.
    const pieces = line.trim().split("\r");
    if (pieces.length > 1) {
      const taken = pieces.map((piece) => this.takeText(piece));
      return taken.includes(true);
    }

    // A good record can be preceded by a wrapper's timestamp or by the NULs that a crash leaves, and followed by a
    // comma.
    const braceAt = line.indexOf("{");
    const embedded = braceAt < 0 ? "" : line.slice(braceAt).trimEnd().replace(/,$/, "");
    if (embedded.endsWith("}") && embedded !== line && this.takeJson(parseJson(embedded))) return true;

    const candidates = this.format ? [this.format] : FORMATS;
    const claimant = candidates.find((format) => format.readLine?.(line, this.reading));
    this.format ??= claimant;
    return claimant !== undefined;
  }

  /** False unless the value is a record, or an array of records. */
  private takeJson(value: unknown): boolean {
    if (isFields(value)) {
      this.takeRecord(value);
      return true;
    }
    if (!Array.isArray(value) || !value.every(isFields)) return false;
    for (const [index, record] of value.entries()) {
      this.reading.item = index + 1;
      if (!this.isHopeless) this.takeRecord(record);
    }
    this.reading.item = 0;
    return true;
  }

  /** False if the line is no part of a pretty-printed document. */
  private addToDocument(line: string): boolean {
    const role = this.document?.classifyLine(line);
    if (role === "stray") return false;
    if (role === "breaks") this.giveUpDocument();
    if (!this.document) {
      this.document = JsonDocument.openedBy(line);
      return this.document !== undefined;
    }
    this.isBlank = false;
    this.document.add(line);
    if (role !== "last") return true;
    if (this.takeJson(parseJson(this.document.lines.join("\n")))) this.document = undefined;
    else this.giveUpDocument();
    return true;
  }

  /** Reads the lines of an unfinished or invalid document one by one, since some may be records by themselves. */
  private giveUpDocument(): void {
    if (!this.document) return;
    this.hasBrokenDocument = true;
    for (const line of this.document.lines) this.takeOrSkip(line);
    this.document = undefined;
  }
}

const DOCUMENT_START = /^(?:\{|\[\s*\{?)\s*$/;
const OBJECT_END = /^\}\s*$/;
const ARRAY_END = /^(?:\}\s*)?\]\s*$/;
const INNER_LINE = /^(?:[\s"{}\]]|$)/;

/** Gathers the lines of a pretty-printed JSON value, which begins and ends at the left margin. */
export class JsonDocument {
  readonly lines: string[] = [];
  private length = 0;

  private constructor(private readonly isArray: boolean) {}

  /** A new document, if this line can be the first of one. */
  static openedBy(line: string): JsonDocument | undefined {
    if (!DOCUMENT_START.test(line)) return undefined;
    const document = new JsonDocument(line.startsWith("["));
    document.add(line);
    return document;
  }

  /**
   * A `stray` line was written into the middle of the document by another program. A line that `breaks` shows that the
   * lines so far were not one document.
   */
  classifyLine(line: string): "inside" | "last" | "stray" | "breaks" {
    const end = this.isArray ? ARRAY_END : OBJECT_END;
    if (end.test(line)) return "last";
    if (!this.isArray && line.startsWith("{")) return "breaks";
    return INNER_LINE.test(line) ? "inside" : "stray";
  }

  add(line: string): void {
    this.length += line.length + 1;
    if (this.length > LARGEST_DOCUMENT_BYTES) throw createTooLargeError();
    this.lines.push(line);
  }
}

export function createTooLargeError(): Failure {
  return new Failure(`it is over the limit of ${describeBytes(LARGEST_DOCUMENT_BYTES)} for a file that is read whole`);
}
