/** Narrowing for outside data. Every field of a transcript is optional, and may have any type. */

import { UNKNOWN_TIME } from "./events.js";

export type Fields = { readonly [name: string]: unknown };

const NO_FIELDS: Fields = {};

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fields(value: unknown): Fields {
  return isFields(value) ? value : NO_FIELDS;
}

export function list(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function text(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** A string or a number as text, such as an id or a timestamp that goes into a key. */
export function scalar(value: unknown): string {
  return typeof value === "number" ? String(value) : text(value);
}

/**
 * The longest name that is stored. No real id, path or title is this long, so the excess is likely to be the content of
 * a chat, which must not be stored.
 */
const LONGEST_NAME = 1024;

/** A string that is not empty, cut to a length that is safe to store. */
export function name(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value.slice(0, LONGEST_NAME) : undefined;
}

/** A finite number that is not negative. */
export function amount(value: unknown): number | undefined {
  return typeof value === "number" && Number.isFinite(value) && value >= 0 ? value : undefined;
}

/** True or undefined, so that a flag which is not set takes no room in the store. */
export function flag(holds: unknown): true | undefined {
  return holds ? true : undefined;
}

/** Times outside these years are a wrong clock or a wrong unit. */
const EARLIEST_MS = Date.UTC(1990, 0);
const LATEST_MS = Date.UTC(2200, 0);

/** Reads an ISO time, or milliseconds since the epoch. Anything else gives `UNKNOWN_TIME`. */
export function time(value: unknown): number {
  let atMs = UNKNOWN_TIME;
  if (typeof value === "string") atMs = parseTimestamp(value);
  else if (typeof value === "number") atMs = Math.round(value);
  return atMs >= EARLIEST_MS && atMs < LATEST_MS ? atMs : UNKNOWN_TIME;
}

/** The spelling of `toISOString`, which nearly every record has. */
const UTC_TIMESTAMP = /^\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/;
const DATE_LENGTH = "2026-01-31".length;
const ZERO = "0".charCodeAt(0);

let latestDay = { date: "1970-01-01", startMs: 0 };

/**
 * Gives what `Date.parse` gives. Successive records are mostly of one day, so reading only their time of day saves a
 * first import about 1.5% of its CPU time.
 */
function parseTimestamp(timestamp: string): number {
  if (!UTC_TIMESTAMP.test(timestamp)) return Date.parse(timestamp);
  const date = timestamp.slice(0, DATE_LENGTH);
  if (date !== latestDay.date) latestDay = { date, startMs: Date.parse(`${date}T00:00:00.000Z`) };
  const hours = readDigits(timestamp, 11, 13);
  const minutes = 60 * hours + readDigits(timestamp, 14, 16);
  const seconds = 60 * minutes + readDigits(timestamp, 17, 19);
  return latestDay.startMs + 1000 * seconds + readDigits(timestamp, 20, 23);
}

function readDigits(digits: string, start: number, end: number): number {
  let number = 0;
  for (let at = start; at < end; at++) number = 10 * number + digits.charCodeAt(at) - ZERO;
  return number;
}

/** Reads seconds since the epoch, and gives milliseconds. */
export function timeInSeconds(value: unknown): number {
  return time((amount(value) ?? 0) * 1000);
}

/** The objects in a list, which may be given as JSON. */
export function records(value: unknown): Fields[] {
  return list(typeof value === "string" ? parseJson(value) : value).filter(isFields);
}

/** An object, which may be given as JSON. */
export function parseFields(value: unknown): Fields {
  return fields(typeof value === "string" ? parseJson(value) : value);
}

/** The text of a message whose content is a string or a list of blocks. */
export function contentText(content: unknown): string {
  if (typeof content === "string") return content;
  if (Array.isArray(content) && content.length === 1) return text(fields(content[0]).text);
  return list(content)
    .map((block) => text(fields(block).text))
    .filter(Boolean)
    .join("\n");
}

/** Undefined for text that is not JSON. */
export function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    // Outside data is often cut short or plain text. Callers treat undefined as they do any value of the wrong type.
    return undefined;
  }
}

/** The text inside the first `<tag>`. */
export function findTagText(markup: string, tag: string): string {
  const openingTag = `<${tag}>`;
  const start = markup.indexOf(openingTag);
  if (start < 0) return "";
  const end = markup.indexOf(`</${tag}>`, start);
  return end < 0 ? "" : markup.slice(start + openingTag.length, end).trim();
}
