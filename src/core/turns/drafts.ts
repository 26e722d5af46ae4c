/**
 * The state machine that sorts a chat's main events into turns. It produces drafts, which `build.ts` completes.
 *
 * An opener, such as a prompt, is `pending` until the agent replies. That confirms it as a turn, which stays `current`
 * until another is confirmed. Some agents also write `begin` and `end` marks around a turn. Such a turn is called
 * marked, and its marks take precedence over these rules.
 */

import type { ChatEvent, EventOf, Opener, Outcome, Trigger } from "../events.js";
import { isModelOutput, UNKNOWN_TIME } from "../events.js";
import type { TaskEnd } from "./turn.js";
import { LONGEST_GOAL_PAUSE_MS, LONGEST_PAUSE_MS } from "./turn.js";

/** A turn as the main events alone show it. `Turn` explains most fields. */
export type Draft = {
  readonly opener: Opener;
  readonly trigger: Trigger;
  readonly outcome: Outcome;
  readonly startedAtMs: number;
  /** The latest time among the opener and the turn's own steps. */
  readonly lastStepAtMs: number;
  readonly events: readonly ChatEvent[];
  /** The background work that the turn launched. */
  readonly tasks: readonly Readonly<OpenTask>[];
  /** The refs of the background subagents that the turn launched, and whose results have not come back. */
  readonly awaited: ReadonlySet<number>;
  /** The agent marked the turn's start, and has not yet marked its end. */
  readonly marked: boolean;
  readonly restartedAtMs: number | null;
  readonly hasGoal: boolean;
  /** Set by `mendTimestamps`, never by the machine. */
  readonly hasWrongTimestamp?: true;
};

/** The drafts of a `Conversation`. */
export type Drafts = {
  readonly turns: readonly Draft[];
  readonly unanswered: readonly Draft[];
  readonly pending: Draft | null;
};

/** A draft while the machine works on it. */
type OpenDraft = Writable<Omit<Draft, "events" | "tasks" | "awaited">> & {
  readonly events: ChatEvent[];
  readonly tasks: OpenTask[];
  readonly awaited: Set<number>;
};

type Writable<Fields> = { -readonly [Name in keyof Fields]: Fields[Name] };

type OpenTask = { readonly start: EventOf<"task-started">; end: TaskEnd | null };

/** Drafts the turns of a chat's main events, which are in file order. */
export function draftTurns(events: readonly ChatEvent[]): Drafts {
  const machine = new TurnMachine();
  for (const event of events) machine.accept(event);
  return { turns: machine.turns, unanswered: machine.unanswered, pending: machine.pending };
}

/** The draft of a turn in which nothing has happened yet. */
export function createDraft(opener: Opener): Draft {
  return openDraft(opener);
}

/** The kinds of event that are part of no turn. */
const IGNORED_KINDS: ReadonlySet<ChatEvent["kind"]> = new Set(["exit", "signal", "report", "kill-message", "logged"]);

/** The trigger of a turn, by the kind of its opener. */
const TRIGGERS = {
  prompt: "prompt",
  answer: "answer",
  wake: "automatic",
  begin: "automatic",
  restart: "automatic",
} as const;

function openDraft(opener: Opener): OpenDraft {
  return {
    opener,
    trigger: TRIGGERS[opener.kind],
    outcome: "unfinished",
    startedAtMs: opener.atMs,
    lastStepAtMs: opener.atMs,
    events: [],
    tasks: [],
    awaited: new Set(),
    marked: false,
    restartedAtMs: null,
    hasGoal: false,
  };
}

class TurnMachine {
  readonly turns: OpenDraft[] = [];
  readonly unanswered: OpenDraft[] = [];
  /** The latest opener, while the agent has not replied to it. */
  pending: OpenDraft | null = null;
  /** The latest confirmed turn, while later events may still extend it. */
  private current: OpenDraft | null = null;
  /** Background work that has not ended, by its ref. */
  private readonly running = new Map<number, { readonly task: OpenTask; readonly turn: OpenDraft }>();
  /** The turn that last launched each subagent, by the subagent's ref. */
  private readonly launchers = new Map<number, OpenDraft>();
  /** The refs of the current turn's subagents that have ended, and whose results have yet to reach the agent. */
  private readonly undelivered = new Set<number>();
  /** The current turn's last output was a reply, so the agent is not in the middle of a step. */
  private isResting = false;
  /** A question was asked inside a marked turn, so the turn that its answer opens is marked too. */
  private wasAskedInMarks = false;
  /** The `restart` event of a new process that has had no turn yet. */
  private restarted: Opener | null = null;

  accept(event: ChatEvent): void {
    // The end of a task counts even where its time is unknown.
    if (event.kind === "task-ended") this.onTaskEnded(event);
    else if (event.atMs === UNKNOWN_TIME || IGNORED_KINDS.has(event.kind)) return;
    else if (event.kind === "begin") this.onBeginMark(event);
    else if (event.kind === "restart") this.onRestart(event);
    else if (event.kind === "goal") this.onGoalChange(event);
    else if (event.kind === "continuation") this.onContinuation();
    else if (event.kind === "prompt" && event.shell) this.onShellCommand(event);
    else if (event.kind === "prompt") this.onPrompt(event);
    else if (event.kind === "answer") this.onAnswer(event);
    else if (event.kind === "wake") this.onWake(event);
    else if (event.kind === "local") this.onLocalOutput(event);
    else if (event.kind === "interrupt") this.onInterrupt(event);
    else if (event.kind === "end") this.onEndMark(event);
    else if (event.kind === "task-started") this.onTaskStarted(event);
    else if (isModelOutput(event) || event.kind === "error") this.onAgentOutput(event);
    else this.onMidTurnEvent(event);
  }

  /** The draft that a new event would belong to. */
  private get latest(): OpenDraft | null {
    return this.pending ?? this.current;
  }

  /** The pending draft, if it is a begin mark that no prompt has followed yet. */
  private get unpromptedMark(): OpenDraft | null {
    return this.pending?.marked && this.pending.trigger === "automatic" ? this.pending : null;
  }

  private onBeginMark(event: Opener): void {
    if (this.current) this.current.marked = false;
    const draft = this.openPending(event);
    draft.marked = true;
  }

  private onPrompt(event: Opener): void {
    const mark = this.unpromptedMark;
    if (mark) {
      mark.trigger = "prompt";
      mark.opener = event;
    } else if (this.latest?.marked) {
      // A prompt inside the agent's marks is absorbed by the running turn.
      this.onMidTurnEvent(event);
    } else {
      this.openPending(event);
    }
  }

  /**
   * A shell command that the person typed is not a turn, even if the agent writes turn marks around it. It opens a turn
   * only if the model replies to its output.
   */
  private onShellCommand(event: Opener): void {
    const isInsideTurn = this.latest?.marked === true || this.isMidStep(event);
    if (this.unpromptedMark || !isInsideTurn) this.openPending(event);
  }

  /**
   * Handles a new process resuming the chat. A turn that was open ends at its last event, and nothing that the new
   * process writes extends it.
   */
  private onRestart(event: Opener): void {
    const draft = this.pending?.opener.command ? this.current : this.latest;
    if (draft?.outcome === "unfinished") {
      draft.restartedAtMs = event.atMs;
      draft.marked = false;
    }
    this.abandonPending();
    this.current = null;
    this.restarted = event;
  }

  /**
   * Setting a goal affects the latest turn only if that turn is still inside its marks. Clearing a goal also affects a
   * turn that is over.
   */
  private onGoalChange({ isActive }: EventOf<"goal">): void {
    const turn = this.latest;
    if (turn && (turn.marked || !isActive)) turn.hasGoal = isActive;
  }

  /** Joins the turn that the agent has just begun by itself, for its goal, to the one that has just ended. */
  private onContinuation(): void {
    const begun = this.unpromptedMark;
    const turn = this.current;
    if (!turn || !begun) return;
    const hasEnded = turn.outcome === "done" || turn.outcome === "error";
    if (!hasEnded || begun.startedAtMs - turn.lastStepAtMs > LONGEST_GOAL_PAUSE_MS) return;
    this.pending = null;
    this.isResting = false;
    turn.outcome = "unfinished";
    turn.marked = true;
    turn.hasGoal = true;
    addStep(turn, begun.opener);
  }

  private onAnswer(event: Opener): void {
    const draft = this.openPending(event);
    draft.marked = this.wasAskedInMarks;
    draft.hasGoal = this.current?.hasGoal ?? false;
  }

  /** A wake-up starts an automatic turn, unless the current turn was waiting for it. */
  private onWake(event: Opener): void {
    if (this.pending) {
      if (this.pending.marked) this.pending.opener = event;
      // The next reply will belong to the pending opener, so the wake-up opens no turn. A pending command is the
      // exception, since it may never get a reply.
      if (!this.pending.opener.command) return;
    }
    const turn = this.current;
    if (!turn || !this.absorbsWake(turn, event)) {
      this.openPending(event);
      return;
    }
    this.pending = null;
    this.deliverResults(turn);
    this.isResting = false;
    addStep(turn, event);
  }

  /**
   * Whether a wake-up belongs to the current turn: the turn is still open, or this is the result of its own subagent.
   */
  private absorbsWake(turn: OpenDraft, wake: Opener): boolean {
    if (turn.outcome === "done") return this.launchers.get(wake.ref) === turn;
    return turn.outcome === "unfinished" && (turn.marked || turn.awaited.size > 0 || this.isMidStep(wake));
  }

  /**
   * Handles the output of a command that the client ran itself. Some commands print something and then set the agent to
   * work, so the command stays pending. It is dropped only if it was typed while the agent was in the middle of a step.
   */
  private onLocalOutput(event: ChatEvent): void {
    if (!this.pending?.opener.command) return;
    if (this.isMidStep(event)) this.pending = null;
    else this.pending.events.push(event);
  }

  /** Whether the agent was in the middle of a step of the current turn when an event came. */
  private isMidStep({ atMs }: ChatEvent): boolean {
    if (this.current?.outcome !== "unfinished" || this.isResting) return false;
    return atMs - this.current.lastStepAtMs <= LONGEST_PAUSE_MS;
  }

  /** Handles a reply, a call, a question or an error. Any of them confirms a pending opener as a turn. */
  private onAgentOutput(event: ChatEvent): void {
    // A resumed client may go on with the work by itself.
    if (this.restarted && !this.pending) {
      const resumed = this.openPending(this.restarted);
      if (event.atMs - resumed.startedAtMs > LONGEST_PAUSE_MS) resumed.startedAtMs = event.atMs;
    }
    const turn = this.confirmPending();
    if (!turn) return;
    // A repeated error adds no time to a turn that has already failed.
    if (event.kind === "error" && !this.isResting && turn.outcome === "error") return;
    // A call that was sent together with a question does not reopen the turn.
    if (turn.outcome === "asked" && event.kind === "call") return;

    addStep(turn, event);
    if (!this.isResting) this.deliverResults(turn);
    this.isResting = event.kind === "reply";
    if (event.kind === "question") {
      if (turn.marked) this.wasAskedInMarks = true;
      closeTurn(turn, "asked");
    } else if (event.kind === "error") {
      turn.outcome = "error";
    } else {
      const isDone = this.isResting && !turn.marked && turn.awaited.size === 0;
      turn.outcome = isDone ? "done" : "unfinished";
    }
  }

  private onInterrupt(event: ChatEvent): void {
    // An opener that is interrupted before any reply is not a turn, unless it is not a command and the agent had
    // written a `begin` mark for it.
    if (this.pending && (!this.pending.marked || this.pending.opener.command)) {
      this.pending.outcome = "interrupted";
      addStep(this.pending, event);
      this.abandonPending();
      return;
    }
    const turn = this.confirmPending();
    if (!turn || turn.outcome === "asked" || turn.outcome === "interrupted") return;
    addStep(turn, event);
    closeTurn(turn, "interrupted");
  }

  private onEndMark(event: ChatEvent): void {
    if (!this.latest?.marked) return;
    // Some agents do not record errors, so a prompt that reaches its end mark with no output counts as a failed turn.
    const saidNothing = this.pending?.trigger === "prompt";
    const turn = this.confirmPending();
    if (!turn) return;
    addStep(turn, event);
    closeTurn(turn, saidNothing || turn.outcome === "error" ? "error" : "done");
  }

  /** A result, a note or the like extends an open turn. A result or a Stop hook's feedback also reopens a done one. */
  private onMidTurnEvent(event: ChatEvent): void {
    const turn = this.latest;
    if (!turn) return;
    const reopens = event.kind === "result" || (event.kind === "note" && event.sendsBack === true);
    const goesOn = turn.outcome === "unfinished" || (turn.outcome === "done" && reopens);
    if (!goesOn) return;
    addStep(turn, event);
    if (reopens && turn === this.current) {
      turn.outcome = "unfinished";
      this.isResting = false;
    }
  }

  private onTaskStarted(event: EventOf<"task-started">): void {
    const turn = this.current;
    if (!turn || this.running.has(event.ref)) return;
    const task: OpenTask = { start: event, end: null };
    turn.tasks.push(task);
    this.running.set(event.ref, { task, turn });
    turn.events.push(event);
    // A background subagent holds its turn open. A background shell does not.
    if (event.task !== "subagent") return;
    turn.awaited.add(event.ref);
    this.launchers.set(event.ref, turn);
  }

  private onTaskEnded(event: EventOf<"task-ended">): void {
    const running = this.running.get(event.ref);
    if (!running) return;
    const { task, turn } = running;
    this.running.delete(event.ref);
    task.end = { atMs: event.atMs, status: event.status };
    if (turn !== this.current || !turn.awaited.has(event.ref)) return;
    // A lost task is reported on resume, long after its turn died.
    if (event.status === "lost") {
      turn.restartedAtMs = event.atMs === UNKNOWN_TIME ? null : event.atMs;
      this.current = null;
    } else {
      this.undelivered.add(event.ref);
      turn.events.push(event);
    }
  }

  /** The agent has now seen the results of the subagents that have ended, so they no longer hold the turn open. */
  private deliverResults(turn: OpenDraft): void {
    for (const ref of this.undelivered) turn.awaited.delete(ref);
    this.undelivered.clear();
  }

  private openPending(opener: Opener): OpenDraft {
    this.abandonPending();
    this.pending = openDraft(opener);
    return this.pending;
  }

  /**
   * Gives up on a reply to the pending opener. A typed prompt is kept as unanswered, and any other opener is dropped.
   */
  private abandonPending(): void {
    if (this.pending?.trigger === "prompt" && !this.pending.opener.command) {
      this.unanswered.push(this.pending);
      this.current = null;
    }
    this.pending = null;
  }

  /** Makes the pending opener, if there is one, the current turn. Returns the current turn. */
  private confirmPending(): OpenDraft | null {
    if (this.pending) {
      this.current = this.pending;
      this.turns.push(this.pending);
      this.pending = null;
      this.isResting = false;
      this.wasAskedInMarks = false;
      this.restarted = null;
      this.undelivered.clear();
    }
    return this.current;
  }
}

function addStep(turn: OpenDraft, event: ChatEvent): void {
  turn.events.push(event);
  turn.lastStepAtMs = Math.max(turn.lastStepAtMs, event.atMs);
}

function closeTurn(turn: OpenDraft, outcome: Outcome): void {
  turn.outcome = outcome;
  turn.marked = false;
}
