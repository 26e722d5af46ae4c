import type { Kysely } from "kysely";
import type { Phase } from "../core/phases.js";
import type { State } from "../core/status/from-transcript.js";
import type { Outcome, Trigger } from "../core/turns.js";
import type { Packed } from "./packing.js";

export type Db = Kysely<Schema>;

export type Schema = {
  // The permanent record.
  threads: ThreadRow;
  etas: EtaRow;
  /** Folders that the user has imported, with the JSON of the hints given for their tables. */
  folders: { path: string; hints: string };
  /** Hashes of the chats and projects that must not come back. */
  forgotten: { key: number };
  // How far each file has been read.
  files: FileRow;
  // Derived from the threads, and rebuilt when the rules change.
  /** Which chats hold each turn's opening event. Chats that share one are forks of each other. */
  openers: { key: number; chat: string };
  chats: ChatRow;
  turns: TurnRow;
  notes: { name: string; value: string };
};

export type ThreadRow = {
  chat: string;
  name: string;
  source: string;
  /** The repository's path, worked out while the working directory could still be looked at. */
  project: string | null;
  title: string | null;
  fork: 0 | 1;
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
  title: string | null;
  /** JSON: the chats that own the history which this one repeats. */
  inherits: string | null;
  /** The first and last counted event. */
  first_ms: number | null;
  last_ms: number | null;
  /** The last event of any kind. */
  seen_ms: number | null;
  /** Where it stood after that event, and since when. Null once it has ended. */
  state: State | null;
  state_ms: number | null;
  /** The last report of a hook. */
  hooked_ms: number | null;
  headless: 0 | 1;
  /** It holds a stall, or will if nothing more is written. */
  suspect: 0 | 1;
  cost_usd: number | null;
  /** JSON: how long each of its background subagents took to finish. */
  subagents_ms: string | null;
  /** Under the default caps. See `roll-up.ts`. */
  roll_up: Buffer;
};

export type TurnRow = {
  chat: string;
  ordinal: number;
  started_at_ms: number;
  ended_at_ms: number;
  trigger: Trigger;
  outcome: Outcome;
  finished: 0 | 1;
  model: string | null;
  branch: string | null;
  tool_calls: number;
  blocked_ms: number | null;
  /** JSON: for each phase, how long after the start the turn first entered it. */
  phases: string;
};
