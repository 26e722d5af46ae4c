/**
 * The ETA record: a small JSON file that says what a chat is doing and when it will next need its user. This reads and
 * writes it, and counts it down. Every hook loads this file, so it must stay light.
 */

import { readFileSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { amount, type Fields, fields, name, parseJson, time } from "../core/fields.js";
import { hashKey } from "../core/hash.js";
import { count, percent } from "../core/numbers.js";
import type { Quantiles } from "../core/statistics.js";
import { asMishap, type Mishap, STATES, type State, type StatusReason } from "../core/status/state.js";
import { CLOCK_SKEW_MS, type WrittenState } from "../core/status/status.js";
import { ago, DAY_MS, formatTurn, formatWindow } from "../core/time/durations.js";
import { iso, seconds } from "../core/time/json-units.js";
import { PHASES, type Phase } from "../core/turns/phases.js";
import { makeSubfolder } from "../platform/app-folders.js";
import { writeUserFile } from "../platform/editing/user-file.js";
import { explainError, Failure, getErrorCode } from "../platform/errors.js";
import { replaceFile } from "../platform/files/atomic-file.js";
import { readTextOrEmpty } from "../platform/files/optional-files.js";

/**
 * Which past turns a window was computed from. `forecast` means that the forecaster made the window. The others name
 * the sample whose plain quantiles were used, from the narrowest to the widest.
 */
const CITATION_SCOPES = ["project-phase", "phase", "project", "all", "forecast"] as const;
export type CitationScope = (typeof CITATION_SCOPES)[number];

/** The evidence for a window that came from history. */
export type Citation = {
  readonly scope: CitationScope;
  readonly project?: string;
  readonly count: number;
  readonly p10_s: number;
  readonly p50_s: number;
  readonly p90_s: number;
  /** The share of this user's past windows that contained the actual time. */
  readonly held?: number;
  /** The agent's own guess of the time left, if the forecast took one into account. */
  readonly guess_s?: number;
};

/** The least and the most time until the person is needed, counted from when the record was written. */
export type EtaWindow = { readonly min_s: number; readonly max_s: number } & (
  | { readonly basis: "declared" }
  | { readonly basis: "calibrated" | "guess"; readonly cited: Citation }
);

/** The ETA record, as it is stored on disk. */
export type EtaRecord = {
  readonly version: typeof RECORD_VERSION;
  readonly state: State;
  /** Set where the chat is `ready` only because it stopped badly. */
  readonly reason?: Mishap;
  /** Null only where a hook wrote the record before the turn had shown a phase. */
  readonly phase: Phase | null;
  readonly written_at: string;
  readonly window?: EtaWindow;
  /** Set in a record that hooks and the follower maintain, and absent in one from `nem eta write`. */
  readonly by?: "hook";
};

export const RECORD_VERSION = 1;
export const LARGEST_RECORD_BYTES = 64 * 1024;
export const STALE_AFTER_MS = DAY_MS;

export function recordsFolder(dataFolder: string): string {
  return join(dataFolder, "etas");
}

export function chatRecordPath(dataFolder: string, chat: string): string {
  const safe = /^[\w-]{1,80}$/.test(chat) ? chat : hashKey(chat).toString(16);
  return join(recordsFolder(dataFolder), `chat-${safe}.json`);
}

export function folderRecordPath(dataFolder: string, cwd: string): string {
  return join(recordsFolder(dataFolder), `folder-${hashKey(cwd).toString(16)}.json`);
}

/** The label of a record that names no chat. The file name of a folder's record is a hash, so it is not shown. */
export function recordLabel(path: string): string {
  return /^folder-[\da-f]+\.json$/.test(basename(path)) ? "ETA record" : basename(path);
}

/** Writes a chat's record on behalf of its hooks. */
export function writeHookRecord(dataFolder: string, chat: string, record: EtaRecord): void {
  makeSubfolder(recordsFolder(dataFolder));
  writeRecord(chatRecordPath(dataFolder, chat), { ...record, by: "hook" });
}

export function removeHookRecord(dataFolder: string, chat: string): void {
  const path = chatRecordPath(dataFolder, chat);
  if (readHookRecordState(path)) rmSync(path, { force: true });
}

export function writeRecord(path: string, record: EtaRecord): void {
  if (!statSync(dirname(path), { throwIfNoEntry: false })?.isDirectory()) {
    throw new Failure(`cannot write ${path}: the folder ${dirname(path)} does not exist`);
  }
  const json = `${JSON.stringify(record, null, 2)}\n`;
  // A hook's record is in the data folder and the agent is waiting for the hook, so it is written without a flush. Any
  // other record may be at a `--file` path, which can be a link or a shared file and needs more care.
  if (record.by === "hook") replaceFile(path, json, { flush: false });
  else writeUserFile(path, json, { mode: 0o600 });
}

/** The record, or why there is none. */
export function readRecord(path: string): EtaRecord | { readonly cause: string } {
  let json: string;
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > LARGEST_RECORD_BYTES) return { cause: `${path} is not an ETA record` };
    json = new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    return {
      cause: getErrorCode(error) === "ENOENT" ? `no record at ${path}` : `cannot read ${path}: ${explainError(error)}`,
    };
  }
  const parsed = parseJson(json);
  if (parsed === undefined) return { cause: `malformed record ${path}: it is not valid JSON` };
  const record = parseRecord(fields(parsed));
  return typeof record === "string" ? { cause: `malformed record ${path}: ${record}` } : record;
}

/**
 * The state in a record that hooks maintain, or undefined for any other file. The record's other fields are not
 * validated, to keep hooks fast.
 */
export function readHookRecordState(path: string): string | undefined {
  const { by, state } = fields(parseJson(readTextOrEmpty(path)));
  return by === "hook" ? name(state) : undefined;
}

/** A record from `nem eta write`. */
export type WrittenRecordFile = WrittenState & { readonly file: string; readonly record: EtaRecord };

/** Reads a record from `nem eta write`. Undefined if the file has gone, is damaged, or was replaced by a hook. */
export function readWrittenRecord(file: string): WrittenRecordFile | undefined {
  if (readHookRecordState(file)) return undefined;
  const record = readRecord(file);
  if ("cause" in record) return undefined;
  const { state, window } = record;
  const atMs = Date.parse(record.written_at);
  const expiresAtMs = window ? atMs + window.max_s * 1000 : null;
  return { file, record, state, atMs, expiresAtMs, isGuess: window?.basis === "guess" };
}

/**
 * Returns the record, or the first thing that is wrong with it. The validation uses no schema library, since one would
 * make up a third of the code that every hook loads.
 */
function parseRecord(json: Fields): EtaRecord | string {
  if (json.version !== RECORD_VERSION)
    return (amount(json.version) ?? 0) > RECORD_VERSION ? "a newer nem wrote it" : "it has no format version";
  const state = STATES.find((known) => known === json.state);
  if (!state) return "its state is not known";
  const phase = json.phase === null ? null : PHASES.find((known) => known === json.phase);
  if (phase === undefined) return "its phase is not known";
  const writtenAtMs = time(json.written_at);
  if (!writtenAtMs) return "it has no valid time";
  const hasWindow = json.window !== undefined && json.window !== null;
  const window = hasWindow ? parseWindow(fields(json.window)) : undefined;
  if (hasWindow && !window) return "its window is not valid";
  const by = json.by === "hook" ? "hook" : undefined;
  return {
    version: RECORD_VERSION,
    state,
    reason: asMishap(json.reason),
    phase,
    written_at: iso(writtenAtMs),
    window,
    by,
  };
}

function parseWindow({ min_s, max_s, basis, cited }: Fields): EtaWindow | undefined {
  if (!isNonNegativeNumber(min_s) || !isNonNegativeNumber(max_s) || min_s > max_s) return undefined;
  if (basis === "declared") return { min_s, max_s, basis };
  const { scope: given, project, count, p50_s, held, guess_s } = fields(cited);
  const scope = CITATION_SCOPES.find((known) => known === given);
  if (
    (basis !== "calibrated" && basis !== "guess") ||
    !scope ||
    !isNonNegativeNumber(count) ||
    !isNonNegativeNumber(p50_s)
  )
    return undefined;
  // P10 and P90 are the window's own bounds, even if the file's `cited` gives other figures.
  const quantiles = { p10_s: min_s, p50_s, p90_s: max_s };
  const citation = { scope, project: name(project), count, ...quantiles, held: amount(held), guess_s: amount(guess_s) };
  return { min_s, max_s, basis, cited: citation };
}

function isNonNegativeNumber(value: unknown): value is number {
  return typeof value === "number" && Number.isFinite(value) && value >= 0;
}

/** What a record says now. `min_s` and `max_s` are the time that remains. */
export type EtaStatus = {
  readonly state: State | "stale" | "unknown";
  /**
   * Why the chat is in its state, as on the board. If only the record was read, this can only be a crash, an error or a
   * limit.
   */
  readonly reason: StatusReason | null;
  readonly phase: Phase | null;
  readonly min_s: number | null;
  readonly max_s: number | null;
  readonly basis: EtaWindow["basis"] | null;
  readonly cited: Citation | null;
  readonly written_at: string | null;
  /** The line that `nem eta show` prints. */
  readonly text: string;
};

const STATE_LABELS: Readonly<Record<State, string>> = {
  working: "WORKING",
  waiting: "WAITING",
  "needs-input": "INPUT NEEDED",
  ready: "READY FOR REVIEW",
};

const MISHAP_NOTES: Readonly<Record<Mishap, string>> = {
  crashed: "it crashed",
  error: "it stopped on an error",
  limit: "it hit a limit",
};

const NO_WINDOW = { min_s: null, max_s: null, basis: null, cited: null };

/** What a record says at `nowMs`: its window less the time that has passed, or why it has none. */
export function countDownRecord(record: EtaRecord | { readonly cause: string }, nowMs: number): EtaStatus {
  if ("cause" in record) {
    return {
      state: "unknown",
      reason: null,
      phase: null,
      ...NO_WINDOW,
      written_at: null,
      text: `UNKNOWN | ${record.cause}`,
    };
  }
  const { state, reason = null, phase, written_at, window } = record;
  const writtenAtMs = Date.parse(written_at);
  const buildStatus = (...parts: string[]): EtaStatus => {
    return {
      state,
      reason,
      phase,
      ...NO_WINDOW,
      written_at,
      text: [phase, ...parts].filter(Boolean).join(" | "),
    };
  };
  if (nowMs - writtenAtMs > STALE_AFTER_MS) {
    return { ...buildStatus("STALE", `written ${ago(writtenAtMs, nowMs)}; refresh needed`), state: "stale" };
  }
  const label = reason ? `STOPPED | ${MISHAP_NOTES[reason]}` : STATE_LABELS[state];
  if (writtenAtMs - nowMs > CLOCK_SKEW_MS)
    return buildStatus(label, "clock changed since this was written; refresh needed");
  if (state === "needs-input" || state === "ready") return buildStatus(label);
  if (!window) return buildStatus(label, "next attention window unknown");

  const passedMs = Math.max(0, nowMs - writtenAtMs);
  const minMs = Math.max(0, window.min_s * 1000 - passedMs);
  const maxMs = window.max_s * 1000 - passedMs;
  const { basis } = window;
  if (maxMs <= 0 && passedMs > 0) return { ...buildStatus(label, `${basis} window expired; refresh needed`), basis };
  const left = { min_s: Math.ceil(seconds(minMs)), max_s: Math.ceil(seconds(maxMs)), basis };
  const range = `next-attention window ${formatWindow(minMs, maxMs)}`;
  if (window.basis === "declared")
    return { ...buildStatus(label, `rough ${range}`, "declared, not calibrated"), ...left };
  const { guess_s } = window.cited;
  const guess = guess_s === undefined ? "" : `a guess of ${formatTurn(guess_s * 1000)}, `;
  return {
    ...buildStatus(label, range, `${guess}calibrated on ${describeCitation(window.cited)}`),
    ...left,
    cited: window.cited,
  };
}

function describeCitation({ scope, project, count: turns, held }: Citation): string {
  const where = scope === "forecast" ? "" : ` in ${project ?? "all projects"}`;
  const anyPhase = scope === "project" || scope === "all" ? ", any phase" : "";
  const trackRecord = held === undefined ? "" : `; ${percent(held)} of such windows held`;
  return `${count(turns, "turn")}${where}${anyPhase}${trackRecord}`;
}

/** Quantiles in seconds, as records and JSON have them. */
type QuantileFigures = Pick<Citation, "p10_s" | "p50_s" | "p90_s">;

export function toQuantileFigures({ p10Ms, p50Ms, p90Ms }: Quantiles): QuantileFigures {
  return { p10_s: seconds(p10Ms), p50_s: seconds(p50Ms), p90_s: seconds(p90Ms) };
}

export function fromQuantileFigures({ p10_s, p50_s, p90_s }: QuantileFigures): Quantiles {
  return { p10Ms: p10_s * 1000, p50Ms: p50_s * 1000, p90Ms: p90_s * 1000 };
}
