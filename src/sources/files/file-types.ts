/** A file is lines of JSON (plain or compressed), a delimited table or a database. This tells which, and reads it. */

import { parseJson } from "../../core/fields.js";
import { Failure } from "../../platform/errors.js";
import { describeBytes, LARGEST_DOCUMENT_BYTES, LONGEST_LINE_BYTES } from "../../platform/limits.js";
import { decompressChunks, isZstd, readAt, readChunks } from "../../platform/reading/chunks.js";
import { LineSplitter } from "../../platform/reading/lines.js";
import { type ForeignDatabase, readForeignDatabase } from "../../platform/sqlite.js";
import { FORMATS } from "../index.js";
import { givesWork, holdsConversation, mentionsReply } from "../reading/drift.js";
import type { Format, TextReader } from "../reading/format.js";
import type { Reading } from "../reading/reading.js";
import { explainUncounted } from "../untimed.js";
import { createTooLargeError, JsonDocument, RecordFeed } from "./record-feed.js";

export const UNRECOGNISED = "not a transcript that nem recognises";

/** How far a pass has come. It is filled in as the pass goes, so that a failure keeps what was read before it. */
export type Pass = {
  format: Format | undefined;
  /** The file is another nem store. */
  isStore: boolean;
  /** Where the next pass can go on. 0 is a database, which keeps its place in its memory, and null is nowhere. */
  offset: number | null;
  skippedLines: number;
};

const HEAD_BYTES = 16 * 1024;

export function readDatabase(reading: Reading, pass: Pass): void {
  readForeignDatabase(reading.path, (tables) => {
    pass.isStore = tables.has("kysely_migration") && tables.has("threads");
    const select: ForeignDatabase["select"] = (query, ...values) => {
      const rows = tables.select(query, ...values);
      reading.selectedRows.push(rows);
      return rows;
    };
    pass.format = FORMATS.find((format) => format.readDatabase?.({ ...tables, select }, reading));
  });
  if (pass.format) pass.offset = 0;
  else if (!pass.isStore) throw new Failure(UNRECOGNISED);
}

export function readText(file: number, size: number, reading: Reading, pass: Pass, from: number): void {
  const magic = readAt(file, 0, from === 0 ? 4 : 0);
  const isCompressed = isZstd(magic);
  if (from > 0 || isCompressed || magic.toString("latin1", 0, 2) === '{"') {
    readLines(file, isCompressed ? null : from, reading, pass);
    return;
  }
  if (/^(?:fffe|feff)/.test(magic.toString("hex"))) throw new Failure("it is UTF-16 text. Save it as UTF-8.");
  const text = new TextDecoder().decode(readAt(file, 0, HEAD_BYTES));
  const opened = openText(text, reading);
  if (size > LARGEST_DOCUMENT_BYTES && (opened || JsonDocument.openedBy(text.split("\n", 1)[0] ?? "")))
    throw createTooLargeError();
  if (opened) readOpenedText(file, opened, reading, pass);
  // Text never holds a NUL, but for the runs of them that a crash leaves.
  else if (text.includes("\0") && !text.includes('{"')) throw new Failure(UNRECOGNISED);
  else readLines(file, 0, reading, pass);
}

type OpenedText = { readonly format: Format; readonly reader: TextReader };

/** Finds the format that takes this start of a file for its own kind of text, such as a table's header. */
function openText(head: string, reading: Reading): OpenedText | undefined {
  for (const format of FORMATS) {
    const reader = format.openText?.(head, reading);
    if (reader) return { format, reader };
  }
  return undefined;
}

function readOpenedText(file: number, { format, reader }: OpenedText, reading: Reading, pass: Pass): void {
  pass.format = format;
  const decoder = new TextDecoder();
  readChunks(file, 0, (chunk) => {
    reader.push(decoder.decode(chunk, { stream: true }));
    reading.onRead?.(chunk.length);
    return true;
  });
  reader.finish(decoder.decode());
  format.finish?.(reading);
  reading.hasDrifted = !givesWork(reading.threads()) && holdsConversation(reading.threads(), () => false);
}

/** `from` is null for a compressed file, which cannot be entered in the middle. */
function readLines(file: number, from: number | null, reading: Reading, pass: Pass): void {
  const feed = new RecordFeed(reading, pass.format);
  const lines = new LineSplitter((bytes, start, end) => feed.line(bytes, start, end));
  const onChunk = (chunk: Buffer): boolean => {
    lines.push(chunk);
    reading.onRead?.(chunk.length);
    return !feed.isHopeless;
  };
  try {
    if (from === null) decompressChunks(file, onChunk);
    else readChunks(file, from, onChunk);
    lines.finish((line) => feed.lastLine(line));
    feed.finish();
  } finally {
    pass.format = feed.format;
    pass.skippedLines = feed.skippedLines + lines.overlong;
  }
  if (lines.overlong > 0) reading.remarks.push(`skipped a line over the limit of ${describeBytes(LONGEST_LINE_BYTES)}`);
  if (!feed.format && feed.hasBrokenDocument) throw new Failure("its JSON is cut short or damaged");
  if (!feed.format && feed.untimed) throw new Failure(explainUncounted(feed.untimed));
  if (!feed.format && !feed.isBlank && lines.overlong === 0) throw new Failure(UNRECOGNISED);
  if (!feed.format || reading.isCopy) return;
  // A file is read from its start until it gives a turn. So each pass can judge all of it, with nothing remembered.
  const threads = reading.threads();
  if (!from && !givesWork(threads))
    reading.hasDrifted = holdsConversation(threads, () => hasReplyLine(file, from === null));
  else if (from !== null && !feed.format.isReadWhole && !feed.hasBrokenDocument) pass.offset = from + lines.consumed;
}

/** A last line with no line feed may be half written, and counts only if it is whole JSON. */
function hasReplyLine(file: number, isCompressed: boolean): boolean {
  let isFound = false;
  const lines = new LineSplitter((bytes, start, end) => {
    isFound ||= mentionsReply(bytes.toString("latin1", start, end));
  });
  const onChunk = (chunk: Buffer): boolean => {
    lines.push(chunk);
    return !isFound;
  };
  if (isCompressed) decompressChunks(file, onChunk);
  else readChunks(file, 0, onChunk);
  lines.finish((bytes) => {
    const line = bytes.toString("latin1");
    isFound ||= mentionsReply(line) && parseJson(line) !== undefined;
    return true;
  });
  return isFound;
}
