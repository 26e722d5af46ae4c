import type { Kysely } from "kysely";
import type { Outcome, Trigger } from "../core/events.js";
import type { Phase } from "../core/phases.js";
import type { Packed } from "./packing.js";

export type Db = Kysely<Schema>;

export type Schema = Archive & Derived & { files: FileRow; meta: { name: MetaName; value: string } };

/** The permanent record. */
type Archive = {
  /** `retracted` is JSON: the keys of a table's rows that a correction has taken back. */
  threads: ThreadRow & { retracted: string | null };
  segments: SegmentRow;
  etas: EtaRow;
  /** `run` is JSON: the whole `WrappedRun`. */
  wrapped_runs: { id: string; project: string | null; cwd: string | null; started_at_ms: number; run: string };
  /** Folders that the user has imported, with the JSON of the hints given for their tables. */
  folders: { path: string; hints: string };
  /** Hashes of the chats and projects that must not come back. */
  forgotten: { key: number };
};

/** What can be rebuilt from the archive and the config. */
type Derived = {
  /** Which chats hold each turn's opening event. Chats that share one are forks of each other. */
  openers: { key: number; chat: string };
  chats: ChatRow;
  turns: TurnRow;
  intervals: IntervalRow;
  runs: RunRow;
  commits: CommitRow;
  pull_requests: PullRequestRow;
  profiles: ProfileRow;
  calls: CallRow;
  /** When the person typed, answered, approved or interrupted. */
  actions: { chat: string; at_ms: number };
  /** See `tails.ts`. `head` is JSON, and `marks` are numbers of 32 bits. */
  heads: { chat: string; head: string; marks: Uint8Array };
  /** Copies of a long chat's latest events, by thread. */
  tails: { chat: string; ordinal: number; name: string; events: Packed };
  /** See `replay-rows.ts`. Only the last has a `state`. */
  replays: { until_ms: number; fingerprint: number; state: string | null; forecasts: Uint8Array };
  /** What reports call each location. */
  project_names: { location: number; name: string };
  /** Chats that were stored before the config excluded them. */
  hidden_chats: { chat: string };
  /** Hashes of the chats that the config has kept out, so that their other parts are kept out too. */
  excluded: { key: number };
};

/** Those whose rows each belong to a `chat`, and go with it. */
export const CHAT_TABLES = [
  "turns",
  "intervals",
  "runs",
  "commits",
  "pull_requests",
  "profiles",
  "calls",
  "actions",
  "heads",
  "tails",
] as const;

export const DERIVED_TABLES = [
  ...CHAT_TABLES,
  "openers",
  "chats",
  "replays",
  "project_names",
  "hidden_chats",
  "excluded",
] as const satisfies (keyof Derived)[];

export type MetaName =
  /** The version of the rules that made the derived rows. */
  | "derivation"
  /** A hash of the settings that the names and the hidden chats follow. */
  | "settings"
  | "hides titles"
  /** The titles that earlier releases stored have been compared with their prompts' features. */
  | "titles screened"
  /** A title proved to be a prompt, and the file and its backups may still hold it. */
  | "dropped titles"
  /** What the forecaster has learned so far. */
  | "forecaster"
  /** Something was forgotten, and the file may still hold its old pages. */
  | "needs scrub";

export type ThreadRow = {
  chat: string;
  name: string;
  source: string;
  /** The repository's path, worked out while the working directory could still be looked at. */
  project: string | null;
  /** The working directory in which it began. */
  cwd: string | null;
  /** The key of the repository's remote. */
  remote: number | null;
  title: string | null;
  fork: 0 | 1;
};

/** A run of one thread's events. */
export type SegmentRow = {
  chat: string;
  name: string;
  /** The version of the reader that gave them. */
  reader: number;
  ordinal: number;
  /** How they are packed. See `packing.ts`. */
  format: number;
  events: Packed;
};

export type EtaRow = {
  /** A hash of the rest, so that merging stores logs each write once. */
  key: number;
  file: string;
  written_at_ms: number;
  chat: string | null;
  project: string | null;
  state: string;
  phase: Phase;
  min_ms: number | null;
  max_ms: number | null;
  basis: string | null;
  guess_ms: number | null;
};

export type FileRow = {
  path: string;
  /** Inode, size and modification time when it was last read. */
  stamp: string;
  source: string | null;
  chat: string | null;
  /** The versions of the readers that saw it. */
  reader: string;
  /** JSON: where to go on reading. */
  cursor: string | null;
  /** JSON: the zone and the order of dates in which a table was read. */
  hints: string | null;
  problem: string | null;
  skipped_lines: number;
};

export type ChatRow = {
  id: string;
  source: string;
  project: string | null;
  cwd: string | null;
  remote: number | null;
  /** The hash of those three's `locationKey`, if it has a project. */
  location: number | null;
  title: string | null;
  /** JSON: the runs of its main events that another chat owns. */
  inherited: string | null;
  /** The first and last counted event. */
  first_ms: number | null;
  last_ms: number | null;
  /** The last event of any kind. */
  seen_ms: number | null;
  /** JSON: what its status rests on. */
  evidence: string;
  /** The last report of a hook. */
  hooked_ms: number | null;
  headless: 0 | 1;
  /** It holds a stall, or will if nothing more is written. */
  suspect: 0 | 1;
  /** How many its replies hold. */
  guesses: number;
  cost_usd: number | null;
  /** JSON: how long each of its background subagents took to finish. */
  subagents_ms: string | null;
  /** Its rows in those tables are current. See `on-demand.ts`. */
  has_profiles: 0 | 1;
  has_calls: 0 | 1;
  has_actions: 0 | 1;
};

export type TurnRow = {
  chat: string;
  ordinal: number;
  started_at_ms: number;
  ended_at_ms: number;
  duration_ms: number | null;
  trigger: Trigger;
  outcome: Outcome;
  finished: 0 | 1;
  model: string | null;
  branch: string | null;
  version: string | null;
  tool_calls: number;
  blocked_ms: number | null;
  /** JSON: for each phase, how long after the start the turn first entered it. */
  phases: string;
};

/** An `Interval` under the default caps. */
export type IntervalRow = {
  chat: string;
  ordinal: number;
  turn: number;
  session: number;
  waiting: 0 | 1;
  start_ms: number;
  end_ms: number;
  last_event_ms: number;
  messages: number;
};

/** One headless run of a chat. */
export type RunRow = {
  chat: string;
  ordinal: number;
  started_at_ms: number | null;
  ended_at_ms: number | null;
  /** Its end or, with none known, when its log was last written. */
  order_ms: number;
  cost_usd: number | null;
  /** The id of the `nem run` that its hooks named. */
  wrapped_by: string | null;
};

type CommitRow = { chat: string; ordinal: number; sha: string; branch: string | null; at_ms: number };

type PullRequestRow = { chat: string; number: number; branch: string | null; opened: 0 | 1; at_ms: number };

/** Where the time of the turn with this ordinal went. */
export type ProfileRow = {
  chat: string;
  ordinal: number;
  started_at_ms: number;
  /** JSON: its `PackedSegments`. */
  segments: string;
  /** JSON: the `CauseTotals` of the agent time that is booked to it under the default caps. */
  causes_ms: string;
  /** JSON: its `Timings`. */
  timings: string;
  /** JSON: the `ReplyLengths` of its first model. */
  replies: string;
};

export type CallRow = {
  chat: string;
  ordinal: number;
  turn: number;
  tool: string;
  command: string | null;
  started_at_ms: number;
  /** Up to its result. It is null with none, and so is `failed`. */
  duration_ms: number | null;
  ran_ms: number | null;
  approval_ms: number;
  failed: 0 | 1 | null;
};
