import { ago, count, formatTurn, formatWindow, percent } from "../../core/format.js";
import type { Phase } from "../../core/phases.js";
import type { Mishap, StatusReason, State } from "../../core/status/state.js";
import { CLOCK_SKEW_MS } from "../../core/status/written.js";
import { seconds } from "../../core/units.js";
import type { Citation, EtaRecord, EtaWindow } from "./record.js";
import { STALE_AFTER_MS } from "./record.js";

/** What a record says now. `min_s` and `max_s` are the time that remains. */
export type EtaStatus = {
  readonly state: State | "stale" | "unknown";
  /** As on the board. A record alone gives only a mishap. */
  readonly reason: StatusReason | null;
  readonly phase: Phase | null;
  readonly min_s: number | null;
  readonly max_s: number | null;
  readonly basis: EtaWindow["basis"] | null;
  readonly cited: Citation | null;
  readonly written_at: string | null;
  /** The line that `nem eta show` prints. */
  readonly text: string;
};

const LABELS: Readonly<Record<State, string>> = {
  working: "WORKING",
  waiting: "WAITING",
  "needs-input": "INPUT NEEDED",
  ready: "READY FOR REVIEW",
};

const MISHAP_NOTES: Readonly<Record<Mishap, string>> = {
  crashed: "it crashed",
  error: "it stopped on an error",
  limit: "it hit a limit",
};

const NO_WINDOW = { min_s: null, max_s: null, basis: null, cited: null };

export function countDownRecord(record: EtaRecord | { readonly cause: string }, nowMs: number): EtaStatus {
  if ("cause" in record) {
    return {
      state: "unknown",
      reason: null,
      phase: null,
      ...NO_WINDOW,
      written_at: null,
      text: `UNKNOWN | ${record.cause}`,
    };
  }
  const { state, reason = null, phase, written_at, window } = record;
  const writtenAtMs = Date.parse(written_at);
  const status = (...parts: string[]): EtaStatus => {
    return {
      state,
      reason,
      phase,
      ...NO_WINDOW,
      written_at,
      text: [phase, ...parts].filter(Boolean).join(" | "),
    };
  };
  if (nowMs - writtenAtMs > STALE_AFTER_MS) {
    return { ...status("STALE", `written ${ago(writtenAtMs, nowMs)}; refresh needed`), state: "stale" };
  }
  const label = reason ? `STOPPED | ${MISHAP_NOTES[reason]}` : LABELS[state];
  if (writtenAtMs - nowMs > CLOCK_SKEW_MS) return status(label, "clock changed since this was written; refresh needed");
  if (state === "needs-input" || state === "ready") return status(label);
  if (!window) return status(label, "next attention window unknown");

  const passedMs = Math.max(0, nowMs - writtenAtMs);
  const [minMs, maxMs] = [Math.max(0, window.min_s * 1000 - passedMs), window.max_s * 1000 - passedMs];
  const { basis } = window;
  if (maxMs <= 0 && passedMs > 0) return { ...status(label, `${basis} window expired; refresh needed`), basis };
  const left = { min_s: Math.ceil(seconds(minMs)), max_s: Math.ceil(seconds(maxMs)), basis };
  const range = `next-attention window ${formatWindow(minMs, maxMs)}`;
  if (window.basis === "declared") return { ...status(label, `rough ${range}`, "declared, not calibrated"), ...left };
  const { guess_s } = window.cited;
  const guess = guess_s === undefined ? "" : `a guess of ${formatTurn(guess_s * 1000)}, `;
  return { ...status(label, range, `${guess}calibrated on ${describe(window.cited)}`), ...left, cited: window.cited };
}

function describe({ scope, project, count: turns, held }: Citation): string {
  const where = scope === "forecast" ? "" : ` in ${project ?? "all projects"}`;
  const widened = scope === "project" || scope === "all" ? ", any phase" : "";
  return `${count(turns, "turn")}${where}${widened}${held === undefined ? "" : `; ${percent(held)} of such windows held`}`;
}
