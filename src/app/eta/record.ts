import { readFileSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { amount, type Fields, fields, name, parseJson, time } from "../../core/fields.js";
import { DAY_MS } from "../../core/format.js";
import { hashKey } from "../../core/hash.js";
import { PHASES, type Phase } from "../../core/phases.js";
import { asMishap, type Mishap, STATES, type State } from "../../core/status/state.js";
import type { WrittenState } from "../../core/status/written.js";
import { iso } from "../../core/units.js";
import { replaceFile } from "../../platform/atomic-file.js";
import { makeSubfolder } from "../../platform/data-folder.js";
import { explainError, getErrorCode, Failure } from "../../platform/errors.js";
import { readTextOrEmpty } from "../../platform/side-file.js";
import { writeUserFile } from "../../platform/user-file.js";

/** What was compared: the first four are plain quantiles, from the narrowest to the widest. */
const CITATION_SCOPES = ["project-phase", "phase", "project", "all", "forecast"] as const;
export type CitationScope = (typeof CITATION_SCOPES)[number];

export type Citation = {
  readonly scope: CitationScope;
  readonly project?: string;
  readonly count: number;
  readonly p10_s: number;
  readonly p50_s: number;
  readonly p90_s: number;
  /** The share of this user's past windows that held. */
  readonly held?: number;
  /** The agent's own figure, where the forecast has weighed one. */
  readonly guess_s?: number;
};

export type EtaWindow = { readonly min_s: number; readonly max_s: number } & (
  | { readonly basis: "declared" }
  | { readonly basis: "calibrated" | "guess"; readonly cited: Citation }
);

/** The ETA record, as it lies on disk. */
export type EtaRecord = {
  readonly version: typeof RECORD_VERSION;
  readonly state: State;
  /** Set where the chat is `ready` only because it stopped badly. */
  readonly reason?: Mishap;
  /** Null only where a hook wrote the record before the turn had shown a phase. */
  readonly phase: Phase | null;
  readonly written_at: string;
  readonly window?: EtaWindow;
  /** Set where `nem hook` keeps the record, and not `nem eta write`. */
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

/** What to call a record that names no chat. The name that nem gives a folder's record would tell nobody anything. */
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
  // A hook writes only in the data folder, and the agent waits for it. `--file` may name a link, or a shared file.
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
    return { cause: getErrorCode(error) === "ENOENT" ? `no record at ${path}` : `cannot read ${path}: ${explainError(error)}` };
  }
  const parsed = parseJson(json);
  if (parsed === undefined) return { cause: `malformed record ${path}: it is not valid JSON` };
  const record = parseRecord(fields(parsed));
  return typeof record === "string" ? { cause: `malformed record ${path}: ${record}` } : record;
}

/** The state in a record that hooks keep. Undefined for any other file. Checking all of it would slow every hook. */
export function readHookRecordState(path: string): string | undefined {
  const { by, state } = fields(parseJson(readTextOrEmpty(path)));
  return by === "hook" ? name(state) : undefined;
}

/** A record from `nem eta write`. */
export type WrittenRecordFile = WrittenState & { readonly file: string; readonly record: EtaRecord };

/** Undefined if the file has gone, is damaged, or was replaced by a hook. */
export function readWrittenRecord(file: string): WrittenRecordFile | undefined {
  if (readHookRecordState(file)) return undefined;
  const record = readRecord(file);
  if ("cause" in record) return undefined;
  const { state, window } = record;
  const atMs = Date.parse(record.written_at);
  const expiresAtMs = window ? atMs + window.max_s * 1000 : null;
  return { file, record, state, atMs, expiresAtMs, isGuess: window?.basis === "guess" };
}

/** The record, or the first thing that is wrong with it. A schema library would be a third of what every hook loads. */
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
  return { version: RECORD_VERSION, state, reason: asMishap(json.reason), phase, written_at: iso(writtenAtMs), window, by };
}

function parseWindow({ min_s, max_s, basis, cited }: Fields): EtaWindow | undefined {
  if (!isFigure(min_s) || !isFigure(max_s) || min_s > max_s) return undefined;
  if (basis === "declared") return { min_s, max_s, basis };
  const { scope: given, project, count, p50_s, held, guess_s } = fields(cited);
  const scope = CITATION_SCOPES.find((known) => known === given);
  if ((basis !== "calibrated" && basis !== "guess") || !scope || !isFigure(count) || !isFigure(p50_s)) return undefined;
  // The bounds are the cited quantiles, whatever else the file says.
  const quantiles = { p10_s: min_s, p50_s, p90_s: max_s };
  const citation = { scope, project: name(project), count, ...quantiles, held: amount(held), guess_s: amount(guess_s) };
  return { min_s, max_s, basis, cited: citation };
}

function isFigure(value: unknown): value is number {
  return typeof value === "number" && Number.isFinite(value) && value >= 0;
}
