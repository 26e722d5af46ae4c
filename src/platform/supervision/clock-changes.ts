import { uptime } from "node:os";

/** A smaller difference is no change of the clock, since some systems give their uptime in whole seconds. */
const SMALLEST_CHANGE_MS = 2000;

/** Notices when the system's clock is set, by comparing it with the uptime, which goes on through a sleep too. */
export class ClockChanges {
  /** For each earlier setting of the clock, oldest first, what must be added to its times to give the present one's. */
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
