import type { Signal } from "../core/events.js";
import type { Fields } from "../core/fields.js";
import type { RunHabits } from "../core/runs/verdict.js";
import type { ProcessStatus } from "../core/status/process.js";
import type { Requests } from "../core/status/state.js";
import type { Environment } from "../platform/environment.js";
import type { Place } from "../platform/files/find-files.js";
import type { Format } from "./reading/format.js";
import type { AgentSetup } from "./setup/setup.js";

/** All that nem knows of one agent. Adding an agent is a folder that exports one of these, and a line in `index.ts`. */
export type Source = {
  /** As `--source` and the reports spell it. */
  readonly name: string;
  /** As a sentence spells it. */
  readonly label: string;
  /** What its files record beyond turns. The manual's table is made from this and `verified`. */
  readonly gives: readonly Detail[];
  /** By running the program, on files that it wrote for others, or by descriptions of its files alone. */
  readonly verified: "run" | "files" | "docs";
  /** Where the agent keeps its transcripts. */
  places(environment: Environment): readonly Place[];
  /** Whether the agent has been started on this machine, if another program may have made its folder. */
  hasBeenStarted?(environment: Environment): boolean;
  /** Whether a file is one that the agent keeps beside its transcripts, and that no format should be offered. */
  isSideFile?(path: string): boolean;
  /** What the agent says of a transcript's chat in another file. Nothing if the path is not of one of its transcripts. */
  readSideFacts?(path: string): SideFacts | undefined;
  readonly formats: readonly Format[];
  /** Where else a chat is being written, beside its transcript. */
  listSidePlaces?(transcript: string): readonly Place[];
  /** The variable in which the agent tells the programs that it starts which chat they run in. */
  readonly chatVariable?: string;
  /** Which chat an MCP call comes from, for an agent that says so in the call's `_meta`. */
  findCallingChat?(meta: Fields): string | undefined;
  /** What its running processes say of themselves, by chat. */
  processes?(environment: Environment): ReadonlyMap<string, ProcessStatus>;
  /** Whether the person has answered all of a turn's requests for permission, for an agent that leaves other signs of it. */
  hasAnswers?(chat: string, requests: Requests, process: ProcessStatus, nowMs: number): boolean;
  /** It is loaded only when it is needed, since few commands change settings. */
  setup?(): Promise<{ readonly default: AgentSetup }>;
  resumeCommand?(chat: string): readonly string[];
  /** Set if its files tell a headless run from any other chat, and how that ended. */
  readonly runs?: RunHabits & {
    /** The chat that a line of a run's plain output names. */
    chatInOutput?(line: string): string | undefined;
  };
  readonly waitCeiling?: WaitCeiling;
};

type Detail = "causes" | "interrupts" | "questions" | "subagents" | "permissions" | "branch" | "title";

export type SideFacts = {
  readonly title?: string;
  /** The agent records that the person gave the title. */
  readonly isTitleChosen?: true;
  readonly cwd?: string;
  /** For a format that reads more in the other file. When this changes, the transcript is read again. */
  readonly fingerprint?: string;
};

/** How to read what an agent gives its hooks. These are listed in `hooks.ts`, so that a hook loads no transcript reader. */
export type Hooks = {
  /** The name of the agent's source. */
  readonly source: string;
  /** Whether a hook's payload is this agent's. */
  claims(payload: Fields): boolean;
  /** It also runs the hooks in other agents' settings, so its claim outranks the source that a hook's command names. */
  readonly runsOthersHooks?: true;
  /** Matches the path of the agent's program, or of the script that Node runs for it. */
  readonly program?: RegExp;
  /** Null for an event that changes nothing. */
  read(payload: Fields, environment: Environment, atMs: number): HookCall | null;
};

/** What one call of a hook says. */
export type HookCall = {
  readonly chat: string;
  readonly cwd: string | undefined;
  readonly transcript: string | undefined;
  /** The agent's id for the turn, as a ref. */
  readonly ref: number;
  readonly signal: Signal;
  /** When it happened, if the payload says. */
  readonly atMs?: number;
  /** True if a person is known to read the replies, and false if a script is. */
  readonly isAttended?: boolean;
  /** A server that several terminals share ran the hook, so its environment is that of whichever started the server. */
  readonly isFromSharedServer?: boolean;
};

/** For an agent whose headless runs wait only so long for their background work. */
export type WaitCeiling = {
  /** It holds the time in milliseconds, or 0 for no limit. */
  readonly variable: string;
  readonly defaultMs: number;
  /** What `nem doctor` says of headless chats in these projects, if they are open to it. */
  warning(projects: readonly (string | null)[], environment: Environment): string | undefined;
};
