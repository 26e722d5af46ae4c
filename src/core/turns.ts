import type { Guess, Outcome, Trigger } from "./events.js";
import {
  type ChatEvent,
  type EventOf,
  isModelOutput,
  type Opener,
  type TaskStatus,
  type TaskType,
  UNKNOWN_TIME,
} from "./events.js";

/** From the moment the agent is handed control until it next needs the person. */
export type Turn = {
  opener: Opener;
  trigger: Trigger;
  outcome: Outcome;
  startedAtMs: number;
  endedAtMs: number;
  /** In file order, without the opener. */
  readonly events: ChatEvent[];
  /** Its waits for permission, as far as a hook or a marker shows them. */
  readonly waits: Wait[];
  /** Oldest first. */
  readonly guesses: Guess[];
  /** Background subagents that it launched, and whose results have not come back. */
  readonly awaited: Set<number>;
  /** The agent marked its start, and has not yet marked its end. */
  marked: boolean;
  hasWrongStamp: boolean;
  /** It holds a gap too long for work: the machine slept, or nobody came. */
  hasLongSilence: boolean;
  /** Set if its process died in it: the time at which another process took up the chat. */
  restartedAtMs: number | null;
  /** A goal is active, so the agent is expected to go on by itself once it has ended. */
  hasGoal: boolean;
};

export type Wait = { startMs: number; readonly endMs: number; readonly isSubagents?: boolean };

/** Background work, from its launch. */
export type Task = {
  readonly start: EventOf<"task-started">;
  readonly type: TaskType;
  readonly turn: Turn;
  end: { readonly atMs: number; readonly status: TaskStatus } | null;
};

export type Conversation = {
  readonly turns: readonly Turn[];
  readonly tasks: readonly Task[];
  /** Prompts that never got a reply. They are no turns. */
  readonly unanswered: readonly Turn[];
  /** The last opener, while its reply may still come. */
  readonly pending: Turn | null;
};

/** Null where a stamp is wrong, or one stands for the whole turn, as in a format that stamps a reply at its start. */
export function lengthMs({ startedAtMs, endedAtMs, hasWrongStamp }: Turn): number | null {
  return endedAtMs > startedAtMs && !hasWrongStamp ? endedAtMs - startedAtMs : null;
}

/** Only such turns are cited as history. */
export function isFinished(turn: Turn): boolean {
  const hasEndedWell = turn.outcome === "done" || turn.outcome === "asked";
  return turn.trigger !== "automatic" && hasEndedWell && lengthMs(turn) !== null && !turn.hasLongSilence;
}

/** The one state machine: a chat's main events, in file order, become its turns. */
export function buildTurns(events: readonly ChatEvent[]): Conversation {
  const machine = new TurnMachine();
  for (const event of events) machine.accept(event);
  return machine;
}

const UNCOUNTED: ReadonlySet<ChatEvent["kind"]> = new Set(["exit", "signal", "report", "kill-message", "logged"]);

const TRIGGERS = {
  prompt: "prompt",
  answer: "answer",
  wake: "automatic",
  begin: "automatic",
  restart: "automatic",
} as const;

export function turnOpenedBy(opener: Opener): Turn {
  return {
    opener,
    trigger: TRIGGERS[opener.kind],
    outcome: "unfinished",
    startedAtMs: opener.atMs,
    endedAtMs: opener.atMs,
    events: [],
    waits: [],
    guesses: [],
    awaited: new Set(),
    marked: false,
    hasWrongStamp: false,
    hasLongSilence: false,
    restartedAtMs: null,
    hasGoal: false,
  };
}

/** A turn that has stopped in the middle of a step for longer than this is taken to have died there. */
export const LONGEST_PAUSE_MS = 5 * 60_000;

/** An agent goes on with an active goal within this, unless a hook or a busy machine holds it up. */
export const USUAL_GOAL_PAUSE_MS = 5000;
/** A turn that it starts later than this after the last is one of its own. */
export const LONGEST_GOAL_PAUSE_MS = 60_000;

class TurnMachine implements Conversation {
  readonly turns: Turn[] = [];
  readonly tasks: Task[] = [];
  readonly unanswered: Turn[] = [];
  pending: Turn | null = null;
  private current: Turn | null = null;
  private readonly running = new Map<number, Task>();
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
    if (!hasEnded || begun.startedAtMs - turn.endedAtMs > LONGEST_GOAL_PAUSE_MS) return;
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
    const isOwnResult =
      this.tasks.findLast(({ start }) => start.ref === event.ref && start.task === "subagent")?.turn === turn;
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
    return this.current?.outcome === "unfinished" && !this.resting && atMs - this.current.endedAtMs <= LONGEST_PAUSE_MS;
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
    const task: Task = { start: event, type: event.task, turn, end: null };
    this.tasks.push(task);
    this.running.set(event.ref, task);
    turn.events.push(event);
    if (event.task === "subagent") turn.awaited.add(event.ref);
  }

  private endTask(event: EventOf<"task-ended">): void {
    const task = this.running.get(event.ref);
    if (!task) return;
    this.running.delete(event.ref);
    task.end = { atMs: event.atMs, status: event.status };
    if (task.turn !== this.current || !task.turn.awaited.has(event.ref)) return;
    // A lost task is reported on resume, long after its turn died.
    if (event.status === "lost") {
      task.turn.restartedAtMs = event.atMs || null;
      this.current = null;
    } else {
      this.undelivered.add(event.ref);
      task.turn.events.push(event);
    }
  }

  private deliver(turn: Turn): void {
    for (const ref of this.undelivered) turn.awaited.delete(ref);
    this.undelivered.clear();
  }

  private open(opener: Opener): Turn {
    this.abandon();
    this.pending = turnOpenedBy(opener);
    return this.pending;
  }

  private abandon(): void {
    if (this.pending?.trigger === "prompt" && !this.pending.opener.command) {
      this.unanswered.push(this.pending);
      this.current = null;
    }
    this.pending = null;
  }

  private confirm(): Turn | null {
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

  private close(turn: Turn, outcome: Outcome): void {
    turn.outcome = outcome;
    turn.marked = false;
  }
}

function extend(turn: Turn, event: ChatEvent): void {
  turn.events.push(event);
  turn.endedAtMs = Math.max(turn.endedAtMs, event.atMs);
}
