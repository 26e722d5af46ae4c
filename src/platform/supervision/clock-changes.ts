import { uptime } from "node:os";

/**
 * A difference smaller than this does not count as a change of the clock, since some systems give their uptime in whole
 * seconds.
 */
const SMALLEST_CHANGE_MS = 2000;

/**
 * Notices when the system's clock is set, by comparing it with the uptime, which keeps counting while the machine
 * sleeps.
 */
export class ClockChanges {
  /**
   * One entry for each change of the clock, oldest first: what to add to a time that was read just before that change,
   * to convert it to the clock as it is now set.
   */
  shiftsMs: readonly number[] = [];
  private bootedAtMs: number;

  constructor(private readonly readSystemClockMs: () => number) {
    this.bootedAtMs = this.estimateBootMs();
  }

  /** Whether the clock was set since the last call. */
  check(): boolean {
    const changeMs = Math.round(this.estimateBootMs() - this.bootedAtMs);
    if (Math.abs(changeMs) < SMALLEST_CHANGE_MS) return false;
    this.bootedAtMs += changeMs;
    this.shiftsMs = [...this.shiftsMs, 0].map((shiftMs) => shiftMs + changeMs);
    return true;
  }

  private estimateBootMs(): number {
    return this.readSystemClockMs() - uptime() * 1000;
  }
}
