import { type Phase, phaseChanges } from "../../core/phases.js";
import { liveStandingOf } from "../../core/status/evidence.js";
import type { Standing } from "../../core/status/from-transcript.js";
import type { Forecaster } from "../../forecast/forecaster.js";
import { type ClientStatus, withClientStatus } from "../../sources/claude-code/processes.js";
import { asOf, type Chat } from "../../store/load-chats.js";
import type { Window } from "../eta/record.js";
import { progressOf } from "../forecasting/running.js";
import { forecastWindow } from "../forecasting/window.js";

/** Where one chat stands now, and when it will need its user. The board, the hook and the status line all show this. */
export type Outlook = Standing & {
  readonly phase: Phase | null;
  readonly window: (Window & { basis: "calibrated" }) | undefined;
  readonly unusual: "long" | "silent" | null;
};

/** A turn is unusually long once it has passed this quantile of the forecast made at its start. */
const UNUSUAL_LEVEL = 0.95;

/** Null for a chat that has ended. The forecaster is fetched only if a turn is running. */
export async function outlookOf(
  stored: Chat,
  nowMs: number,
  forecaster: () => Promise<Forecaster>,
  client?: ClientStatus,
): Promise<Outlook | null> {
  const chat = asOf(stored, nowMs);
  const recorded = liveStandingOf(chat);
  if (!recorded) return null;
  const standing = withClientStatus(recorded, client, nowMs);
  const { state, running } = standing;
  const turn = running ?? chat.turns.at(-1);
  const phase = state === "waiting" ? "external" : ((turn && phaseChanges(turn).at(-1)?.phase) ?? null);
  const progress = state === "needs-input" ? null : progressOf(chat, standing, nowMs);
  if (!progress) return { ...standing, phase, window: undefined, unusual: null };

  const { moment, lastMs, isSilent } = progress;
  const trained = moment && (await forecaster());
  const expectedMs = moment && trained?.forecast({ ...moment, elapsedMs: 0 })?.quantileMs(UNUSUAL_LEVEL);
  return {
    ...standing,
    evidenceMs: lastMs,
    phase,
    window: moment && trained ? forecastWindow(trained, moment) : undefined,
    unusual: isSilent ? "silent" : moment && expectedMs && moment.elapsedMs > expectedMs ? "long" : null,
  };
}
