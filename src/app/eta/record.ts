import { readFileSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod/mini";
import { amount, fields, name, parseJson, time } from "../../core/fields.js";
import { DAY_MS } from "../../core/format.js";
import { keyOf } from "../../core/hash.js";
import { PHASES, type Phase } from "../../core/phases.js";
import { asMishap, type Mishap, STATES, type State } from "../../core/status/state.js";
import type { Written } from "../../core/status/written.js";
import { iso } from "../../core/units.js";
import { replaceFile } from "../../platform/atomic-file.js";
import { makeSubfolder } from "../../platform/data-folder.js";
import { causeOf, codeOf, Failure } from "../../platform/errors.js";
import { sideText } from "../../platform/side-file.js";
import { writeUserFile } from "../../platform/user-file.js";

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
  /** The agent's own figure, where the forecast has weighed one. */
  readonly guess_s?: number;
};

export type Window = { readonly min_s: number; readonly max_s: number } & (
  | { readonly basis: "declared" }
  | { readonly basis: "calibrated" | "guess"; readonly cited: Citation }
);

/** The ETA record, as it lies on disk. */
export type EtaRecord = {
  readonly version: typeof VERSION;
  readonly state: State;
  /** Set where the chat is `ready` only because it stopped badly. */
  readonly reason?: Mishap;
  /** Null only where a hook wrote the record before the turn had shown a phase. */
  readonly phase: Phase | null;
  readonly written_at: string;
  readonly window?: Window;
  /** Set where `nem hook` keeps the record, and not `nem eta write`. */
  readonly by?: "hook";
};

export const VERSION = 1;
export const LARGEST_RECORD_BYTES = 64 * 1024;
export const STALE_AFTER_MS = DAY_MS;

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

/** Writes a chat's record on behalf of its hooks. */
export function keepRecord(dataFolder: string, chat: string, record: EtaRecord): void {
  makeSubfolder(recordsFolder(dataFolder));
  writeRecord(chatRecordPath(dataFolder, chat), { ...record, by: "hook" });
}

export function dropKeptRecord(dataFolder: string, chat: string): void {
  const path = chatRecordPath(dataFolder, chat);
  if (readKeptState(path)) rmSync(path, { force: true });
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
    return { cause: codeOf(error) === "ENOENT" ? `no record at ${path}` : `cannot read ${path}: ${causeOf(error)}` };
  }
  const parsed = parseJson(json);
  if (parsed === undefined) return { cause: `malformed record ${path}: it is not valid JSON` };
  const { data, error } = recordSchema().safeParse(fields(parsed));
  return error ? { cause: `malformed record ${path}: ${error.issues[0]?.message}` } : data;
}

/** The state in a record that hooks keep. Undefined for any other file. Checking all of it would slow every hook. */
export function readKeptState(path: string): string | undefined {
  const { by, state } = fields(parseJson(sideText(path)));
  return by === "hook" ? name(state) : undefined;
}

/** A record from `nem eta write`. */
export type WrittenRecord = Written & { readonly file: string; readonly record: EtaRecord };

/** Undefined if the file has gone, is damaged, or was replaced by a hook. */
export function readWrittenRecord(file: string): WrittenRecord | undefined {
  if (readKeptState(file)) return undefined;
  const record = readRecord(file);
  if ("cause" in record) return undefined;
  const { state, window } = record;
  const atMs = Date.parse(record.written_at);
  const expiresAtMs = window ? atMs + window.max_s * 1000 : null;
  return { file, record, state, atMs, expiresAtMs, isGuess: window?.basis === "guess" };
}

/** Each error is a reason for the user. Only the first is shown, so the order of the fields matters. */
function recordSchema(): z.ZodMiniType<EtaRecord> {
  return z.object({
    version: z.literal(VERSION, {
      error: ({ input }) => ((amount(input) ?? 0) > VERSION ? "a newer nem wrote it" : "it has no format version"),
    }),
    state: z.enum(STATES, "its state is not known"),
    reason: z.optional(z.transform(asMishap)),
    phase: z.nullable(z.enum(PHASES, "its phase is not known")),
    written_at: z.pipe(
      z.transform((value) => (time(value) ? iso(time(value)) : null)),
      z.string("it has no valid time"),
    ),
    window: z.pipe(
      z.nullish(windowSchema("its window is not valid")),
      z.transform((window) => window ?? undefined),
    ),
    by: z.catch(z.optional(z.literal("hook")), undefined),
  });
}

function windowSchema(error: string): z.ZodMiniType<Window> {
  const figure = z.number(error).check(z.gte(0, error));
  const bounds = { min_s: figure, max_s: figure };
  const declared = z.object({ ...bounds, basis: z.literal("declared") });
  const cited = z.object(
    {
      scope: z.enum(COMPARISONS, error),
      project: z.optional(z.transform(name)),
      count: figure,
      p50_s: figure,
      held: z.optional(z.transform(amount)),
      guess_s: z.optional(z.transform(amount)),
    },
    error,
  );
  const calibrated = z.object({ ...bounds, basis: z.enum(["calibrated", "guess"]), cited });
  return z.pipe(
    z
      .discriminatedUnion("basis", [declared, calibrated], error)
      .check(z.refine(({ min_s, max_s }) => min_s <= max_s, error)),
    // The bounds are the cited quantiles, whatever else the file says.
    z.transform((window): Window => {
      if (window.basis === "declared") return window;
      const { scope, project, count, p50_s, held, guess_s } = window.cited;
      return {
        ...window,
        cited: { scope, project, count, p10_s: window.min_s, p50_s, p90_s: window.max_s, held, guess_s },
      };
    }),
  );
}
