/** Decides when `--timeout` or `--stall-after` must end a wrapped command. */

import type { Exit } from "../../../core/runs/wrapped.js";
import { MINUTE_MS, SECOND_MS } from "../../../core/time/durations.js";
import type { Host } from "../../host.js";
import { TranscriptWatch } from "./written-transcripts.js";

export type DeadlineOptions = {
  readonly timeoutMs: number | undefined;
  readonly stallAfterMs: number | undefined;
};

/** The limit that a command has passed. */
export type Overrun = Pick<Exit, "endedBy" | "afterMs">;

/** A longer gap between two checks shows that nem was suspended, and its command with it. */
const SUSPENDED_MS = 5 * SECOND_MS;
/** How often transcripts are polled within one `--stall-after`. A silence is noticed at most one poll late. */
const POLLS_PER_SILENCE = 10;

/**
 * Tracks a command's timeout and silence. All times are by the monotonic clock, since the system's clock may be set
 * during a run.
 */
export class Deadlines {
  private readonly startedAtMs: number;
  private checkedAtMs: number;
  /** When the command last printed something or wrote to a transcript. */
  private activeAtMs: number;
  private polledAtMs: number;
  private transcripts: TranscriptWatch | undefined;

  constructor(
    private readonly host: Host,
    private readonly options: DeadlineOptions,
  ) {
    this.startedAtMs = host.monotonicNow();
    this.checkedAtMs = this.startedAtMs;
    this.activeAtMs = this.startedAtMs;
    this.polledAtMs = this.startedAtMs;
  }

  noteActivity(): void {
    this.activeAtMs = this.host.monotonicNow();
  }

  /** To be called several times a second, with the chats that are known to be the command's. */
  check(chats: readonly string[]): Overrun | undefined {
    const { timeoutMs, stallAfterMs } = this.options;
    const wasSuspended = this.host.monotonicNow() - this.checkedAtMs > SUSPENDED_MS;
    if (wasSuspended) this.noteActivity();
    const isSilent = stallAfterMs !== undefined && this.isSilentFor(stallAfterMs, chats);
    // The time is taken after the poll, so that a slow poll is not mistaken for a suspension.
    this.checkedAtMs = this.host.monotonicNow();
    if (timeoutMs !== undefined && this.checkedAtMs - this.startedAtMs >= timeoutMs) {
      return { endedBy: "timeout", afterMs: timeoutMs };
    }
    return isSilent ? { endedBy: "silence", afterMs: stallAfterMs } : undefined;
  }

  private isSilentFor(stallAfterMs: number, chats: readonly string[]): boolean {
    this.transcripts ??= new TranscriptWatch(this.host);
    const nowMs = this.host.monotonicNow();
    const isOverdue = nowMs - this.activeAtMs >= stallAfterMs;
    const pollEveryMs = Math.min(stallAfterMs / POLLS_PER_SILENCE, MINUTE_MS);
    const isPollDue = nowMs - Math.max(this.polledAtMs, this.activeAtMs) >= pollEveryMs;
    if (!isOverdue && !isPollDue) return false;

    const wasWritten = this.transcripts.wasWritten(chats);
    this.polledAtMs = this.host.monotonicNow();
    if (wasWritten) this.noteActivity();
    return isOverdue && !wasWritten;
  }
}
