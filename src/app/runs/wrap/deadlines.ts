/** When `--timeout` or `--stall-after` must end a command. Neither reads the time of day, which may be set meanwhile. */

import type { Exit } from "../../../core/runs/wrapped.js";
import { MINUTE_MS, SECOND_MS } from "../../../core/time/durations.js";
import type { Host } from "../../host.js";
import { TranscriptWatch } from "./written-transcripts.js";

export type Limits = { readonly timeoutMs: number | undefined; readonly stallAfterMs: number | undefined };

export type Overrun = Pick<Exit, "endedBy" | "afterMs">;

/** A longer gap between two checks shows that nem was suspended, and its command with it. */
const SUSPENDED_MS = 5 * SECOND_MS;
/** How often transcripts are looked at within one `--stall-after`. A silence is noticed at most one look late. */
const LOOKS_PER_SILENCE = 10;

export class Deadlines {
  private readonly beganAtMs = performance.now();
  private checkedAtMs = this.beganAtMs;
  private movedAtMs = this.beganAtMs;
  private lookedAtMs = this.beganAtMs;
  private transcripts: TranscriptWatch | undefined;

  constructor(
    private readonly host: Host,
    private readonly limits: Limits,
  ) {}

  noteMovement(): void {
    this.movedAtMs = performance.now();
  }

  /** Call it several times a second, with the chats that are known to be the command's. */
  check(chats: readonly string[]): Overrun | undefined {
    const { timeoutMs, stallAfterMs } = this.limits;
    if (performance.now() - this.checkedAtMs > SUSPENDED_MS) this.noteMovement();
    const isSilent = stallAfterMs !== undefined && this.isSilentFor(stallAfterMs, chats);
    this.checkedAtMs = performance.now();
    if (timeoutMs !== undefined && this.checkedAtMs - this.beganAtMs >= timeoutMs)
      return { endedBy: "timeout", afterMs: timeoutMs };
    return isSilent ? { endedBy: "silence", afterMs: stallAfterMs } : undefined;
  }

  private isSilentFor(stallAfterMs: number, chats: readonly string[]): boolean {
    this.transcripts ??= new TranscriptWatch(this.host);
    const nowMs = performance.now();
    const intervalMs = Math.min(stallAfterMs / LOOKS_PER_SILENCE, MINUTE_MS);
    const isOverdue = nowMs - this.movedAtMs >= stallAfterMs;
    if (!isOverdue && nowMs - Math.max(this.lookedAtMs, this.movedAtMs) < intervalMs) return false;
    const hasMoved = this.transcripts.hasMoved(chats);
    this.lookedAtMs = performance.now();
    if (hasMoved) this.noteMovement();
    return isOverdue && !hasMoved;
  }
}
