/**
 * The events that every source emits. They are the store's permanent record, so a field may be added
 * but never renamed or given a new meaning. None holds a prompt, a reply, a command line or tool output.
 */

import type { Location } from "./projects.js";

/** The time of an event whose record has none. */
export const UNKNOWN_TIME = 0;

/** What a tool call is for. */
export type ToolActivity =
  "read" | "search" | "plan" | "edit" | "test" | "build" | "diff" | "commit" | "push" | "delegate" | "wait" | "other";

/** What a forecast may know of a text. `words` and `lead` are colliding hash buckets. */
export type TextFeatures = {
  readonly chars: number;
  readonly lines?: number;
  readonly asks?: true;
  readonly words?: readonly number[];
  /** The slash command, or the first three words. */
  readonly lead?: number;
};

export type TaskType = "subagent" | "shell" | "monitor";
export type TaskStatus = "completed" | "failed" | "stopped" | "killed" | "lost";

/** The fields of an event that hands control to the agent. */
export type Opening = {
  readonly features?: TextFeatures;
  /** A command, such as a slash command, which the client may handle with no reply. */
  readonly command?: true;
  /** The command is a shell command that the person typed. See `SHELL_COMMAND`. */
  readonly shell?: true;
  readonly approvesPlan?: true;
  readonly mode?: string;
  readonly effort?: string;
  readonly branch?: string;
  /** Where the turn started, if that is not in the repository in which its chat began. */
  readonly location?: Required<Location>;
  /** The turn started in a project that is excluded or forgotten. Only its times are kept, and no report counts it. */
  readonly withheld?: true;
  /** The client's version. */
  readonly version?: string;
  /** Nobody is watching: `claude -p`, `codex exec`. */
  readonly headless?: true;
  /** A schedule or a plugin began the chat, and nobody waits for its answer. */
  readonly unattended?: true;
  /** A reviewer of the agent's own decides on permissions, and not the person. */
  readonly autoReview?: true;
  /** How many calls the turn made, where the agent does not record their times. The turn's causes are then unknown. */
  readonly untimedCalls?: number;
};

/**
 * A shell command that the person typed (`!`). The event has the time at which the command ended, and its running
 * time is the person's. If the model answers the output, that answer is a turn, which starts at this event.
 */
export const SHELL_COMMAND = { kind: "prompt", command: true, shell: true } as const;

export type Call = {
  readonly kind: "call";
  readonly tool: string;
  readonly activity: ToolActivity;
  readonly model?: string;
  /** The hash bucket of a shell command's first two words. */
  readonly program?: number;
  /** A shell command's or a subagent's name from a fixed list, or `other`. */
  readonly name?: string;
  /** The call only waits for more output of a command that an earlier call started. */
  readonly polls?: true;
  /** How long the command says that it will sleep. */
  readonly sleepS?: number;
  /** The longest that the agent lets this command run, if it has a limit. */
  readonly timeoutMs?: number;
  /** The call puts a question to the person, and the agent works on meanwhile. */
  readonly asks?: true;
  /** Open to-do items: the whole count, or a change to it. */
  readonly todos?: number;
  readonly todoChange?: number;
};

/** A pane of tmux, such as `%3`. The id means something only to the tmux server that gave it. */
type Pane = { readonly id: string; readonly socket?: string; readonly server?: string };

/** Identifies a process. `pid` and `startTicks` can be compared only where `machine`, a hash, is the same. */
export type ProcessIdentity = { readonly pid: number; readonly startTicks: string; readonly machine: number };

/** What an agent ran into, beside a usage limit: the end of its turns, money, tokens or context, or a silent server. */
export type Obstacle = "budget" | "hung";

/** What a hook reported. Signals have a thread of their own, and build no turns. */
export type Signal = {
  readonly kind: "signal";
  readonly says:
    | "started"
    | "prompt"
    | "wake"
    | "tool"
    | "tool-done"
    | "permission"
    | "question"
    /** The agent goes on, so whatever the person was asked has been answered. */
    | "resumed"
    | "compacting"
    | "compacted"
    | "subagent-done"
    | "stopped"
    | "waiting"
    | "idle"
    | "ended";
  /** The subagent that the signal came from. Absent for the main agent. */
  readonly agent?: string;
  readonly tool?: string;
  readonly activity?: ToolActivity;
  /** How long a tool ran, without the wait for permission. */
  readonly ranMs?: number;
  /** Why the agent stopped, if not because it was done. */
  readonly reason?: "interrupted" | "error" | "limit";
  /** The id of the `nem run` that the agent runs under. */
  readonly run?: string;
  readonly pane?: Pane;
  /** The agent's process that ran the hook. */
  readonly process?: ProcessIdentity;
  /** Where `process` is a shared server, the process ids of its clients. One of those clients shows the chat. */
  readonly terminals?: readonly number[];
} & Opening;

/** Events that come only from a headless run's output. They have no times. */
type Logged =
  /** The run's own account of a turn. The cost is a running total, and `alone` says that nothing else was printed. */
  | {
      readonly kind: "report";
      readonly says: "success" | "error" | "error-as-success";
      readonly costUsd?: number;
      readonly killed?: number;
      readonly alone?: true;
      readonly why?: Obstacle | "limit";
      readonly resetsAtMs?: number;
      /** The report counts as many denied calls as calls made. */
      readonly allDenied?: true;
      /**
       * What a success holds: an `answer`; `no-answer`; none because the model's reply was `cut` at a call;
       * `no-request` to the model and no output; or the client's word that it `rejected` the prompt.
       */
      readonly holds?: "answer" | "no-answer" | "cut" | "no-request" | "rejected";
    }
  /** The client's message that it killed background work. */
  | { readonly kind: "kill-message"; readonly task?: TaskType; readonly label?: number; readonly afterMs?: number }
  /**
   * `byMs` is when the log's file was last written. It orders a run with no times, and is never shown as the run's
   * time.
   */
  | { readonly kind: "logged"; readonly byMs: number };

/** Annotations tell where time went and what it produced. They change no turn. */
type AnnotationData =
  /**
   * An overhead that ended at this event's time. With no `forMs`, it began at the step before. `hook` is the name of
   * the agent's hook event, such as `Stop`.
   */
  | {
      readonly kind: "spent";
      readonly on: "hooks" | "retries" | "compaction";
      readonly hook?: string;
      readonly forMs?: number;
    }
  /** An event that exists only to carry `tokens`. */
  | { readonly kind: "usage" }
  /** The agent's own figure for the time until it next needs the person. */
  | { readonly kind: "guess"; readonly leftMs: number; readonly model?: string }
  | CommitOrPullRequest;

/** `branch` is the one that the command names or prints, and `checkedOut` the one that the chat's folder was on. */
export type CommitOrPullRequest = { readonly branch?: string; readonly checkedOut?: string } & (
  | { readonly kind: "commit"; readonly sha: string }
  /** `opened` is set if the chat opened the pull request. Otherwise the chat was only linked to it. */
  | { readonly kind: "pr"; readonly number: number; readonly opened?: true }
);

export type Trigger = "prompt" | "answer" | "automatic";
export type Outcome = "done" | "asked" | "interrupted" | "error" | "unfinished";

/** What a gap between two events counts as. */
export type Gap = "agent" | "human" | "none";

/** Facts that a row of nem's own export states outright. For a transcript, they are worked out from the events. */
export type Stated = {
  /** The gap after this event. */
  readonly gap?: Gap;
  /** The turn that this event opens. */
  readonly turn?: {
    readonly trigger: Trigger;
    readonly outcome: Outcome;
    readonly lengthMs?: number;
    readonly isFinished: boolean;
    readonly model?: string;
    readonly branch?: string;
    readonly calls?: number;
    readonly blockedMs?: number;
  };
};

/**
 * `continues` marks a part of the model's reply that comes after the result of an earlier part. Each event of a
 * `withheld` turn has that flag, so that a whole copy of the event can take its place later.
 */
export type EventData = EventBody & { readonly stated?: Stated; readonly continues?: true; readonly withheld?: true };

type EventBody =
  | ({ readonly kind: "prompt" } & Opening)
  /** The person's answer to a question. `failed` is set where the question was refused, or could not be put. */
  | ({ readonly kind: "answer"; readonly failed?: true } & Opening)
  /** Something other than the person set the agent going: a timer, a teammate, finished background work. */
  | ({ readonly kind: "wake" } & Opening)
  /** `begin` and `end` are the marks that some agents write around each turn. */
  | ({ readonly kind: "begin" } & Opening)
  | { readonly kind: "end" }
  /** While a goal is active, the agent starts a new turn as each one ends. The person may have `typed` this change. */
  | { readonly kind: "goal"; readonly isActive: boolean; readonly typed?: true }
  /** The agent began this marked turn by itself, to go on with what the turn before was for. */
  | { readonly kind: "continuation" }
  /** `more` says why the agent has not stopped: this was only a thought, or a tool call follows. */
  | {
      readonly kind: "reply";
      readonly model?: string;
      readonly features?: TextFeatures;
      readonly more?: "thought" | "call";
    }
  | Call
  /** `ranMs` is how long the call really ran, and `unasked` says that no person was asked to permit it. */
  | {
      readonly kind: "result";
      readonly failed?: true;
      readonly denied?: true;
      readonly ranMs?: number;
      readonly unasked?: true;
    }
  | { readonly kind: "question"; readonly tool: string; readonly model?: string }
  /**
   * Text injected mid-turn, which the person may have `typed`, or a request that failed and will be tried again.
   * `sendsBack` is set if the note sends an agent that had stopped back to work, as a Stop hook's feedback does.
   * `skill` marks the first note of a subagent that carries out a forked skill, and `headless` that nobody watches it.
   */
  | {
      readonly kind: "note";
      readonly typed?: true;
      readonly retryInMs?: number;
      readonly sendsBack?: true;
      readonly skill?: true;
      readonly headless?: true;
    }
  /** The output of a command that the client handled by itself. */
  | { readonly kind: "local"; readonly failed?: true }
  | { readonly kind: "interrupt" }
  /**
   * A new process took up the chat, so a turn that was still open died with the last one. A reader gives this in place
   * of the result, error or interrupt with which a resumed client closes the open call. If the model then speaks with
   * no prompt, this opens its turn.
   */
  | ({ readonly kind: "restart" } & Opening)
  /** `limit` is a usage limit or a rate limit. */
  | { readonly kind: "error"; readonly limit?: true; readonly resetsAtMs?: number; readonly why?: Obstacle }
  /** Background work was launched. `label` is the hash bucket of its description. */
  | { readonly kind: "task-started"; readonly task: TaskType; readonly label?: number }
  | { readonly kind: "task-ended"; readonly status: TaskStatus; readonly task?: TaskType }
  /** A permission wait. It ended at the `approval` with its ref, or else `ranMs` before this event. */
  | { readonly kind: "blocked"; readonly forMs: number; readonly ranMs?: number }
  /** The person let a call run. */
  | { readonly kind: "approval" }
  | AnnotationData
  | Signal
  /** The agent's process ended. `overBudget` says that the run had cost more than it was allowed to. */
  | { readonly kind: "exit"; readonly costUsd?: number; readonly overBudget?: true }
  | Logged;

/** The fields that every event has, whatever its kind. */
type EventHeader = {
  /** Identifies the event. It is the same in every copy of the record, in any file. */
  readonly key: number;
  readonly atMs: number;
  /** Pairs a result with its call, an answer with its question, and a task's events. 0 if there is none. */
  readonly ref: number;
  /** Output tokens of the reply that this event is part of, or follows, which no earlier event has counted. */
  tokens?: number;
};

export type ChatEvent = EventData & EventHeader;

/** An event on its way to the store, which packs the header and the data apart. */
export type SourceEvent = EventHeader & { readonly data: EventData };

export type EventOf<Kind extends ChatEvent["kind"]> = ChatEvent & { readonly kind: Kind };

/** An agent's guess, at the moment that it was made. */
export type Guess = Pick<EventOf<"guess">, "atMs" | "leftMs" | "model">;

export type Annotation = EventOf<"spent" | "usage" | "commit" | "pr" | "guess">;

/** An event that can start a turn. */
export type Opener = EventOf<"prompt" | "answer" | "wake" | "begin" | "restart">;

const OPENERS: ReadonlySet<ChatEvent["kind"]> = new Set(["prompt", "answer", "wake", "begin", "restart"]);

export function isOpener<Event extends EventData>(event: Event): event is Event & { readonly kind: Opener["kind"] } {
  return OPENERS.has(event.kind);
}

const ANNOTATIONS: ReadonlySet<ChatEvent["kind"]> = new Set(["spent", "usage", "commit", "pr", "guess"]);

/** The kinds of event that are no steps. */
const BOOKKEEPING: ReadonlySet<ChatEvent["kind"]> = new Set<ChatEvent["kind"]>([
  "task-started",
  "task-ended",
  "blocked",
  "approval",
  "local",
  "exit",
  "restart",
  "goal",
  "continuation",
  ...ANNOTATIONS,
]);

/** Whether an event is a step: something that was done at a known time, as opposed to bookkeeping about it. */
export function isStep({ kind, atMs }: ChatEvent): boolean {
  return atMs !== UNKNOWN_TIME && !BOOKKEEPING.has(kind);
}

export function isAnnotation(event: ChatEvent): event is Annotation {
  return ANNOTATIONS.has(event.kind);
}

/** Whether the model wrote the event. */
export function isModelOutput(event: ChatEvent): event is EventOf<"reply" | "call" | "question"> {
  return event.kind === "reply" || event.kind === "call" || event.kind === "question";
}

// Threads. A thread is one line of events in a chat.

/** The thread in which a chat's turns happen. Any name that does not start with `#` is a subagent's. */
export const MAIN_THREAD = "";
/** What the chat's hooks reported. */
export const HOOK_THREAD = "#hooks";
/** A second record that the agent keeps of the chat. It gives the turns only while there is no transcript. */
export const FALLBACK_THREAD = "#spare";
/** What a headless run printed. It gives the turns only while there is no transcript. */
export const LOG_THREAD = "#log";
/** A table's rows. They count only while the chat has no transcript, fallback or log. */
export const TABLE_THREAD = "#table";

export function isSubagent(thread: string): boolean {
  return thread !== MAIN_THREAD && !thread.startsWith("#");
}

/** Whether a thread records the chat's own turns, and so also says where the chat began. */
export function isOwnThread(thread: string): boolean {
  return !isSubagent(thread) && thread !== HOOK_THREAD;
}

/** The prefix of the id that nem makes up for a chat whose only record is a log with no chat id. */
export const NAMELESS_LOG_PREFIX = "log-";
