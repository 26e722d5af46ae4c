/** The state machine that sorts a chat's main events into turns. It gives drafts, which `build-turns.ts` completes. */

import type { ChatEvent, EventOf, Opener, Outcome, Trigger } from "../events.js";
import { isModelOutput, UNKNOWN_TIME } from "../events.js";
import type { TaskEnd } from "./turn.js";
import { LONGEST_GOAL_PAUSE_MS, LONGEST_PAUSE_MS } from "./turn.js";

/** A turn as the main events alone show it. Only the steps of `build-turns.ts` see one. `Turn` explains most fields. */
export type Draft = {
  readonly opener: Opener;
  readonly trigger: Trigger;
  readonly outcome: Outcome;
  readonly startedAtMs: number;
  /** The latest time among its opener and its own steps. */
  readonly lastStepAtMs: number;
  readonly events: readonly ChatEvent[];
  /** The background work that it launched. */
  readonly tasks: readonly Readonly<OpenTask>[];
  /** The refs of the background subagents that it launched, and whose results have not come back. */
  readonly awaited: ReadonlySet<number>;
  /** The agent marked its start, and has not yet marked its end. */
  readonly marked: boolean;
  readonly restartedAtMs: number | null;
  readonly hasGoal: boolean;
  /** Set where `wrong-stamps.ts` has given this draft in place of the machine's. */
  readonly hasWrongStamp?: true;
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

/** `events` are in file order. */
export function draftTurns(events: readonly ChatEvent[]): Drafts {
  const machine = new TurnMachine();
  for (const event of events) machine.accept(event);
  return { turns: machine.turns, unanswered: machine.unanswered, pending: machine.pending };
}

/** The draft of a turn in which nothing has happened yet. */
export function createDraft(opener: Opener): Draft {
  return openDraft(opener);
}

const UNCOUNTED: ReadonlySet<ChatEvent["kind"]> = new Set(["exit", "signal", "report", "kill-message", "logged"]);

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
  pending: OpenDraft | null = null;
  private current: OpenDraft | null = null;
  /** Background work that has not ended, by its ref. */
  private readonly running = new Map<number, { readonly task: OpenTask; readonly turn: OpenDraft }>();
  /** The turn that last launched each subagent, by the subagent's ref. */
  private readonly launchers = new Map<number, OpenDraft>();
  /** Subagents of the current turn that have ended, and whose wake-up is still to be delivered. */
  private readonly undelivered = new Set<number>();
  /** The current turn's last word was a reply, so the agent is not in the middle of a step. */
  private resting = false;
  /** A question was put inside the agent's own marks, so its answer is inside them too. */
  private askedInMarks = false;
  /** The start of a new process that has had no turn yet. */
  private restarted: Opener | null = null;

  accept(event: ChatEvent): void {
    if (event.kind === "task-ended") this.endTask(event);
    else if (event.atMs === UNKNOWN_TIME || UNCOUNTED.has(event.kind)) return;
    else if (event.kind === "begin") this.begin(event);
    else if (event.kind === "restart") this.restart(event);
    else if (event.kind === "goal") this.changeGoal(event);
    else if (event.kind === "continuation") this.continueGoal();
    else if (event.kind === "prompt" && event.shell) this.shellCommand(event);
    else if (event.kind === "prompt") this.prompt(event);
    else if (event.kind === "answer") this.answer(event);
    else if (event.kind === "wake") this.wake(event);
    else if (event.kind === "local") this.handleLocally(event);
    else if (event.kind === "interrupt") this.interrupt(event);
    else if (event.kind === "end") this.end(event);
    else if (event.kind === "task-started") this.startTask(event);
    else if (isModelOutput(event) || event.kind === "error") this.speak(event);
    else this.continueWith(event);
  }

  private begin(event: Opener): void {
    if (this.current?.marked) this.current.marked = false;
    this.open(event).marked = true;
  }

  private prompt(event: Opener): void {
    if (this.pending?.marked && this.pending.trigger === "automatic") {
      this.pending.trigger = "prompt";
      this.pending.opener = event;
    } else if ((this.pending ?? this.current)?.marked) this.continueWith(event);
    else this.open(event);
  }

  /** The person's own command is no turn, also where the agent marks it as one. Only an answer to it is. */
  private shellCommand(event: Opener): void {
    const isMarkedAsTurn = this.pending?.marked === true && this.pending.trigger === "automatic";
    const isInsideTurn = (this.pending ?? this.current)?.marked === true || this.isMidStep(event);
    if (isMarkedAsTurn || !isInsideTurn) this.open(event);
  }

  /** A turn that was open stays as its last event left it, and nothing that the new process writes extends it. */
  private restart(event: Opener): void {
    const open = this.pending?.opener.command ? this.current : (this.pending ?? this.current);
    if (open?.outcome === "unfinished") {
      open.restartedAtMs = event.atMs;
      open.marked = false;
    }
    this.abandon();
    this.current = null;
    this.restarted = event;
  }

  private changeGoal({ isActive }: EventOf<"goal">): void {
    const turn = this.pending ?? this.current;
    if (turn && (turn.marked || !isActive)) turn.hasGoal = isActive;
  }

  /** Joins the turn that the agent has just begun by itself to the one that has just ended. */
  private continueGoal(): void {
    const { pending: begun, current: turn } = this;
    if (!turn || !begun?.marked || begun.trigger !== "automatic") return;
    const hasEnded = turn.outcome === "done" || turn.outcome === "error";
    if (!hasEnded || begun.startedAtMs - turn.lastStepAtMs > LONGEST_GOAL_PAUSE_MS) return;
    this.pending = null;
    this.resting = false;
    turn.outcome = "unfinished";
    turn.marked = true;
    turn.hasGoal = true;
    extend(turn, begun.opener);
  }

  private answer(event: Opener): void {
    const turn = this.open(event);
    turn.marked = this.askedInMarks;
    turn.hasGoal = this.current?.hasGoal ?? false;
  }

  private wake(event: Opener): void {
    const turn = this.current;
    if (this.pending) {
      if (this.pending.marked) this.pending.opener = event;
      if (!this.pending.opener.command) return;
    }
    const isOwnResult = this.launchers.get(event.ref) === turn;
    const isHeld = turn?.outcome === "unfinished" && (turn.marked || turn.awaited.size > 0 || this.isMidStep(event));
    if (!turn || !(isHeld || (isOwnResult && turn.outcome === "done"))) {
      this.open(event);
      return;
    }
    this.pending = null;
    this.deliver(turn);
    this.resting = false;
    extend(turn, event);
  }

  /** Some commands print something and then set the agent to work, so only one typed mid-step is dropped here. */
  private handleLocally(event: ChatEvent): void {
    if (!this.pending?.opener.command) return;
    if (this.isMidStep(event)) this.pending = null;
    else this.pending.events.push(event);
  }

  private isMidStep({ atMs }: ChatEvent): boolean {
    return (
      this.current?.outcome === "unfinished" && !this.resting && atMs - this.current.lastStepAtMs <= LONGEST_PAUSE_MS
    );
  }

  /** The agent's own output, which makes a turn of a pending opener. */
  private speak(event: ChatEvent): void {
    // A resumed client may go on with the work by itself.
    if (this.restarted && !this.pending) {
      const resumed = this.open(this.restarted);
      if (event.atMs - resumed.startedAtMs > LONGEST_PAUSE_MS) resumed.startedAtMs = event.atMs;
    }
    const turn = this.confirm();
    if (!turn) return;
    if (event.kind === "error" && !this.resting && turn.outcome === "error") return;
    // Calls sent together with a question do not take it back.
    if (turn.outcome === "asked" && event.kind === "call") return;
    extend(turn, event);
    if (!this.resting) this.deliver(turn);
    this.resting = event.kind === "reply";
    if (event.kind === "question") {
      this.askedInMarks ||= turn.marked;
      this.close(turn, "asked");
    } else if (event.kind === "error") turn.outcome = "error";
    else turn.outcome = this.resting && !turn.marked && turn.awaited.size === 0 ? "done" : "unfinished";
  }

  private interrupt(event: ChatEvent): void {
    if (this.pending && (!this.pending.marked || this.pending.opener.command)) {
      this.pending.outcome = "interrupted";
      extend(this.pending, event);
      this.abandon();
      return;
    }
    const turn = this.confirm();
    if (!turn || turn.outcome === "asked" || turn.outcome === "interrupted") return;
    extend(turn, event);
    this.close(turn, "interrupted");
  }

  private end(event: ChatEvent): void {
    if (!(this.pending ?? this.current)?.marked) return;
    // Where no error is saved, a failed turn just ends with nothing said.
    const saidNothing = this.pending?.trigger === "prompt";
    const turn = this.confirm();
    if (!turn) return;
    extend(turn, event);
    this.close(turn, saidNothing || turn.outcome === "error" ? "error" : "done");
  }

  private continueWith(event: ChatEvent): void {
    const turn = this.pending ?? this.current;
    if (!turn) return;
    const reopens = event.kind === "result" || (event.kind === "note" && event.sendsBack === true);
    const stopped = turn.outcome !== "unfinished" && (turn.outcome !== "done" || !reopens);
    if (stopped) return;
    extend(turn, event);
    if (reopens && turn === this.current) {
      turn.outcome = "unfinished";
      this.resting = false;
    }
  }

  private startTask(event: EventOf<"task-started">): void {
    const turn = this.current;
    if (!turn || this.running.has(event.ref)) return;
    const task: OpenTask = { start: event, end: null };
    turn.tasks.push(task);
    this.running.set(event.ref, { task, turn });
    turn.events.push(event);
    if (event.task !== "subagent") return;
    turn.awaited.add(event.ref);
    this.launchers.set(event.ref, turn);
  }

  private endTask(event: EventOf<"task-ended">): void {
    const running = this.running.get(event.ref);
    if (!running) return;
    const { task, turn } = running;
    this.running.delete(event.ref);
    task.end = { atMs: event.atMs, status: event.status };
    if (turn !== this.current || !turn.awaited.has(event.ref)) return;
    // A lost task is reported on resume, long after its turn died.
    if (event.status === "lost") {
      turn.restartedAtMs = event.atMs || null;
      this.current = null;
    } else {
      this.undelivered.add(event.ref);
      turn.events.push(event);
    }
  }

  private deliver(turn: OpenDraft): void {
    for (const ref of this.undelivered) turn.awaited.delete(ref);
    this.undelivered.clear();
  }

  private open(opener: Opener): OpenDraft {
    this.abandon();
    this.pending = openDraft(opener);
    return this.pending;
  }

  private abandon(): void {
    if (this.pending?.trigger === "prompt" && !this.pending.opener.command) {
      this.unanswered.push(this.pending);
      this.current = null;
    }
    this.pending = null;
  }

  private confirm(): OpenDraft | null {
    if (this.pending) {
      this.current = this.pending;
      this.turns.push(this.pending);
      this.pending = null;
      this.resting = false;
      this.askedInMarks = false;
      this.restarted = null;
      this.undelivered.clear();
    }
    return this.current;
  }

  private close(turn: OpenDraft, outcome: Outcome): void {
    turn.outcome = outcome;
    turn.marked = false;
  }
}

function extend(turn: OpenDraft, event: ChatEvent): void {
  turn.events.push(event);
  turn.lastStepAtMs = Math.max(turn.lastStepAtMs, event.atMs);
}
