import { type Fields, isFields, parseJson, time } from "../../core/fields.js";
import { hashKey } from "../../core/hash.js";
import { Failure } from "../../platform/errors.js";
import { describeBytes, LARGEST_DOCUMENT_BYTES } from "../../platform/limits.js";
import { skim } from "../../platform/reading/skimmer.js";
import { FORMATS } from "../index.js";
import type { Format } from "../reading/format.js";
import type { Reading } from "../reading/reading.js";
import { UNTIMED_AGENTS, type UntimedAgent } from "../untimed.js";

/** A transcript shows what it is within its first few records. */
const RECORDS_TO_RECOGNISE = 1000;

const decoder = new TextDecoder();

/** Hands a file's records to its format, which it first finds by their content. */
export class RecordFeed {
  isBlank = true;
  /** A document was begun and not finished, or was not JSON after all. */
  hasBrokenDocument = false;
  private badLines = 0;
  private unclaimed: Fields[] = [];
  private document: JsonDocument | undefined;

  constructor(
    private readonly reading: Reading,
    public format: Format | undefined,
  ) {}

  get isHopeless(): boolean {
    return !this.format && this.unclaimed.length >= RECORDS_TO_RECOGNISE;
  }

  /** The agent that wrote it, if that is one whose files have no times. */
  get untimed(): UntimedAgent | undefined {
    return UNTIMED_AGENTS.find(({ claims }) => this.unclaimed.some(claims));
  }

  /** In a log, lines that are no records are to be expected. */
  get skippedLines(): number {
    return this.format && !this.format.readLine ? this.badLines : 0;
  }

  line(bytes: Buffer, start = 0, end = bytes.length): void {
    this.reading.line++;
    if (this.takeSkimmed(bytes, start, end)) return;
    const line = decoder.decode(bytes.subarray(start, end));
    // The record that shows the format is skimmed too: a reader that meets records of one layout only is far quicker.
    const first = this.isBlank && !this.format && !this.document && line.startsWith('{"') ? parseJson(line) : undefined;
    if (isFields(first)) {
      this.isBlank = false;
      this.format = FORMATS.find((format) => format.claims(first, this.reading.path));
      if (!this.takeSkimmed(bytes, start, end)) this.record(first);
      return;
    }
    if (!this.gather(line)) this.readWhole(line);
  }

  /** A last line with no line feed may be half written. False if it is left for the next pass. */
  lastLine(bytes: Buffer): boolean {
    this.reading.line++;
    const line = (): string => decoder.decode(bytes);
    const isTaken =
      this.takeSkimmed(bytes, 0, bytes.length) || (this.document && this.gather(line())) || this.take(line());
    this.reading.line--;
    return isTaken;
  }

  finish(): void {
    this.giveUpDocument();
    this.format?.finish?.(this.reading);
  }

  record(record: Fields): void {
    this.reading.recordTimesMs?.push(time(record.timestamp));
    if (this.format) {
      this.format.read(record, this.reading);
      return;
    }
    this.format = FORMATS.find((format) => format.claims(record, this.reading.path));
    this.unclaimed.push(record);
    if (this.format) for (const early of this.unclaimed.splice(0)) this.format.read(early, this.reading);
  }

  private takeSkimmed(bytes: Buffer, start: number, end: number): boolean {
    const projection = this.document ? undefined : this.format?.projection?.(this.reading);
    const record = projection && skim(bytes, start, end, projection);
    if (record) this.record(record);
    return record !== undefined;
  }

  private readWhole(line: string): void {
    if (this.take(line)) return;
    this.badLines++;
    this.reading.digest = hashKey(line, this.reading.digest);
    this.format?.skipLine?.(this.reading);
  }

  /** False if the line holds nothing that can be read. */
  private take(line: string): boolean {
    const start = line.search(/\S/);
    if (start < 0) return true;
    this.isBlank = false;
    if ("{[".includes(line.charAt(start)) && this.takeValue(parseJson(line))) return true;
    // A progress display, and an old Mac, end their lines with a carriage return alone.
    const pieces = line.trim().split("\r");
    if (pieces.length > 1) return pieces.map((piece) => this.take(piece)).includes(true);
    // A wrapper's stamp, or the NULs that a crash leaves, can stand before a good record, and a comma after it.
    const brace = line.indexOf("{");
    const inner = brace < 0 ? "" : line.slice(brace).trimEnd().replace(/,$/, "");
    if (inner.endsWith("}") && inner !== line && this.takeValue(parseJson(inner))) return true;
    const reader = (this.format ? [this.format] : FORMATS).find((format) => format.readLine?.(line, this.reading));
    this.format ??= reader;
    return reader !== undefined;
  }

  private takeValue(value: unknown): boolean {
    if (isFields(value)) this.record(value);
    else if (Array.isArray(value) && value.every(isFields)) {
      for (const [index, record] of value.entries()) {
        this.reading.item = index + 1;
        if (!this.isHopeless) this.record(record);
      }
      this.reading.item = 0;
    } else return false;
    return true;
  }

  /** False if the line is no part of a pretty-printed document. */
  private gather(line: string): boolean {
    const place = this.document?.placeOf(line);
    if (place === "stray") return false;
    if (place === "breaks") this.giveUpDocument();
    if (!this.document) {
      this.document = JsonDocument.openedBy(line);
      return this.document !== undefined;
    }
    this.isBlank = false;
    this.document.add(line);
    if (place !== "last") return true;
    if (this.takeValue(parseJson(this.document.lines.join("\n")))) this.document = undefined;
    else this.giveUpDocument();
    return true;
  }

  private giveUpDocument(): void {
    this.hasBrokenDocument ||= this.document !== undefined;
    for (const line of this.document?.lines ?? []) this.readWhole(line);
    this.document = undefined;
  }
}

const OPENING = /^(?:\{|\[\s*\{?)\s*$/;

/** Gathers the lines of a pretty-printed JSON value, which begins and ends at the left margin. */
export class JsonDocument {
  readonly lines: string[] = [];
  private length = 0;

  private constructor(private readonly isArray: boolean) {}

  static openedBy(line: string): JsonDocument | undefined {
    if (!OPENING.test(line)) return undefined;
    const document = new JsonDocument(line.startsWith("["));
    document.add(line);
    return document;
  }

  /** A `stray` line is another program's, written in between. A line that `breaks` shows that this was no document. */
  placeOf(line: string): "inside" | "last" | "stray" | "breaks" {
    if ((this.isArray ? /^(?:\}\s*)?\]\s*$/ : /^\}\s*$/).test(line)) return "last";
    if (!this.isArray && line.startsWith("{")) return "breaks";
    return /^(?:[\s"{}\]]|$)/.test(line) ? "inside" : "stray";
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
