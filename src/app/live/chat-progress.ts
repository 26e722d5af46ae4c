import type { Chat } from "../../core/chat.js";
import { asOf } from "../../core/chat.js";
import type { Phase } from "../../core/phases.js";
import { phaseChanges } from "../../core/phases.js";
import { evidenceOf } from "../../core/status/evidence.js";
import type { ProcessStatus, Status } from "../../core/status/status.js";
import { chatStatus } from "../../core/status/status.js";
import type { ForecastInput } from "../../forecast/features.js";
import { type Forecaster, guessAt } from "../../forecast/forecaster.js";
import { pastTurnOf, pastTurnsOf } from "../../forecast/past-turn.js";
import type { Environment } from "../../platform/environment.js";
import { SOURCES } from "../../sources/index.js";
import { type ForecastWindow, forecastWindow } from "../forecasting/window.js";

/** A chat's status, with what a forecast of its running turn needs. */
export type Progress = Status & {
  readonly phase: Phase | null;
  /** The running turn, if its events show it. */
  readonly running: ForecastInput | null;
};

export function processesOn(environment: Environment): Map<string, ProcessStatus> {
  return new Map(SOURCES.flatMap(({ processes }) => [...(processes?.(environment) ?? [])]));
}

export function progressOf(stored: Chat, process: ProcessStatus | undefined, nowMs: number): Progress {
  const chat = asOf(stored, nowMs);
  const evidence = evidenceOf(chat);
  const status = chatStatus(evidence, process, nowMs);
  const turn = status.isRunning ? evidence.turn : null;
  const latest = turn ?? chat.turns.at(-1);
  const phase = status.state === "waiting" ? "external" : ((latest && phaseChanges(latest).at(-1)?.phase) ?? null);
  if (!turn) return { ...status, phase, running: null };
  const { pastTurns, next } = pastTurnsOf(chat);
  const context = pastTurns.findLast((past) => past.turn === turn) ?? pastTurnOf(chat, turn, next);
  return { ...status, phase, running: { context, elapsedMs: Math.max(0, nowMs - turn.startedAtMs) } };
}

/** When a chat will need its user, as the board, the status line and the hook's record give it. */
export type LiveForecast = {
  readonly window: ForecastWindow | undefined;
  readonly unusual: "long" | "silent" | null;
};

/** A turn is unusually long once it has passed this quantile of the forecast made at its start, or at its last guess. */
const UNUSUAL_LEVEL = 0.95;

/** The forecaster is fetched only if there is something to forecast. */
export async function liveForecast(
  { state, running, isSilent }: Progress,
  forecaster: () => Promise<Forecaster | undefined>,
): Promise<LiveForecast> {
  const trained = running && state !== "needs-input" ? await forecaster() : undefined;
  if (!running || !trained) return { window: undefined, unusual: isSilent ? "silent" : null };
  const guessedAfterMs = (guessAt(running)?.atMs ?? running.context.startedAtMs) - running.context.startedAtMs;
  const expectedMs =
    guessedAfterMs +
    (trained.forecast({ ...running, elapsedMs: guessedAfterMs })?.quantileMs(UNUSUAL_LEVEL) ?? Infinity);
  return {
    window: forecastWindow(trained, running),
    unusual: isSilent ? "silent" : running.elapsedMs > expectedMs ? "long" : null,
  };
}
