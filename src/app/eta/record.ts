import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { amount, type Fields, fields, name, parseJson, time } from "../../core/fields.js";
import { keyOf } from "../../core/hash.js";
import { PHASES, type Phase } from "../../core/phases.js";
import type { State } from "../../core/status/state.js";
import { STATES } from "../../core/status/state.js";
import { replaceFile } from "../../platform/atomic-file.js";
import { causeOf, codeOf, Failure } from "../../platform/errors.js";

/** What was compared: the first four are plain quantiles, from the narrowest to the widest. */
const COMPARISONS = ["project-phase", "phase", "project", "all", "forecast"] as const;
export type Comparison = (typeof COMPARISONS)[number];

export type Citation = {
  readonly scope: Comparison;
  readonly project?: string;
  readonly count: number;
  readonly p10_s: number;
  readonly p50_s: number;
  readonly p90_s: number;
  /** The share of this user's past windows that held. */
  readonly held?: number;
};

export type Window = { readonly min_s: number; readonly max_s: number } & (
  | { readonly basis: "declared" }
  | { readonly basis: "calibrated"; readonly cited: Citation }
);

/** The ETA record, as it lies on disk. */
export type EtaRecord = {
  readonly version: typeof VERSION;
  readonly state: State;
  /** Null only where a hook wrote the record before the turn had shown a phase. */
  readonly phase: Phase | null;
  readonly written_at: string;
  readonly window?: Window;
  /** Set where `nem hook` keeps the record, and not `nem eta write`. */
  readonly by?: "hook";
};

export const VERSION = 1;
export const LARGEST_RECORD_BYTES = 64 * 1024;

export function recordsFolder(dataFolder: string): string {
  return join(dataFolder, "etas");
}

export function chatRecordPath(dataFolder: string, chat: string): string {
  const safe = /^[\w-]{1,80}$/.test(chat) ? chat : keyOf(chat).toString(16);
  return join(recordsFolder(dataFolder), `chat-${safe}.json`);
}

export function folderRecordPath(dataFolder: string, cwd: string): string {
  return join(recordsFolder(dataFolder), `folder-${keyOf(cwd).toString(16)}.json`);
}

/** What to call a record that names no chat. The name that nem gives a folder's record would tell nobody anything. */
export function recordLabel(path: string): string {
  return /^folder-[\da-f]+\.json$/.test(basename(path)) ? "ETA record" : basename(path);
}

export function writeRecord(path: string, record: EtaRecord): void {
  if (!statSync(dirname(path), { throwIfNoEntry: false })?.isDirectory()) {
    throw new Failure(`cannot write ${path}: the folder ${dirname(path)} does not exist`);
  }
  replaceFile(path, `${JSON.stringify(record, null, 2)}\n`, { flush: record.by !== "hook" });
}

/** The record, or why there is none. */
export function readRecord(path: string): EtaRecord | { readonly cause: string } {
  let json: string;
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > LARGEST_RECORD_BYTES) return { cause: `${path} is not an ETA record` };
    json = new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    return { cause: codeOf(error) === "ENOENT" ? `no record at ${path}` : `cannot read ${path}: ${causeOf(error)}` };
  }
  const parsed = parseJson(json);
  const record = parsed === undefined ? "it is not valid JSON" : narrow(fields(parsed));
  return typeof record === "string" ? { cause: `malformed record ${path}: ${record}` } : record;
}

function narrow(record: Fields): EtaRecord | string {
  if ((amount(record.version) ?? 0) > VERSION) return "a newer nem wrote it";
  if (record.version !== VERSION) return "it has no format version";
  const state = STATES.find((known) => known === record.state);
  const phase = record.phase === null ? null : PHASES.find((known) => known === record.phase);
  const writtenAtMs = time(record.written_at);
  const window =
    record.window === undefined || record.window === null ? undefined : narrowWindow(fields(record.window));
  if (!state) return "its state is not known";
  if (phase === undefined) return "its phase is not known";
  if (!writtenAtMs) return "it has no valid time";
  if (window === null) return "its window is not valid";
  return {
    version: VERSION,
    state,
    phase,
    written_at: new Date(writtenAtMs).toISOString(),
    window,
    by: record.by === "hook" ? "hook" : undefined,
  };
}

function narrowWindow(window: Fields): Window | null {
  const [min_s, max_s] = [amount(window.min_s), amount(window.max_s)];
  if (min_s === undefined || max_s === undefined || min_s > max_s) return null;
  if (window.basis === "declared") return { min_s, max_s, basis: "declared" };
  const cited = fields(window.cited);
  const scope = COMPARISONS.find((known) => known === cited.scope);
  const [count, p50_s] = [amount(cited.count), amount(cited.p50_s)];
  if (window.basis !== "calibrated" || !scope || count === undefined || p50_s === undefined) return null;
  const [project, held] = [name(cited.project), amount(cited.held)];
  return {
    min_s,
    max_s,
    basis: "calibrated",
    cited: { scope, project, count, p10_s: min_s, p50_s, p90_s: max_s, held },
  };
}
