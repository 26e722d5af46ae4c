import { timedCalls } from "../../core/calls.js";
import { HOUR_MS, MINUTE_MS } from "../../core/format.js";
import { liveStandingOf } from "../../core/status/evidence.js";
import type { Standing } from "../../core/status/from-transcript.js";
import type { ForecastInput } from "../../forecast/features.js";
import { pastTurnOf, pastTurnsOf, type TurnContext } from "../../forecast/past-turn.js";
import { asOf, type Chat, loadChat } from "../../store/load-chats.js";
import type { Db } from "../../store/schema.js";

/** A turn that has shown nothing for this long was left for dead. Two hours is the longest that a command may run. */
export const ABANDONED_AFTER_MS = 2 * HOUR_MS;
/** A model seldom writes for longer than the first without a record, and a command times out at the second. */
const SILENT_AFTER_MS = 5 * MINUTE_MS;
const SILENT_IN_TOOL_AFTER_MS = 10 * MINUTE_MS;

export type Progress = {
  /** The turn as the forecaster takes it, unless it was left for dead. */
  readonly moment: ForecastInput | null;
  /** When it last showed anything. */
  readonly lastMs: number;
  /** Whether that is unusually long ago. */
  readonly isSilent: boolean;
};

/** How the running turn is getting on, if there is one. */
export function progressOf(chat: Chat, { state, running, evidenceMs }: Standing, nowMs: number): Progress | null {
  if (!running) return null;
  // A foreground subagent writes to its own file while its parent is silent.
  const lastMs = [...chat.subagents.values()].reduce(
    (latest, events) => Math.max(latest, events.at(-1)?.atMs ?? 0),
    evidenceMs,
  );
  const quietMs = nowMs - lastMs;
  const isInTool = state === "waiting" || timedCalls(running).some(({ endedAtMs }) => endedAtMs === null);
  const isSilent = state !== "needs-input" && quietMs > (isInTool ? SILENT_IN_TOOL_AFTER_MS : SILENT_AFTER_MS);
  if (quietMs >= ABANDONED_AFTER_MS) return { moment: null, lastMs, isSilent };

  const { pastTurns, next } = pastTurnsOf(chat);
  const context = pastTurns.find(({ turn }) => turn === running) ?? pastTurnOf(chat, running, next);
  return { moment: { context, elapsedMs: Math.max(0, nowMs - running.startedAtMs) }, lastMs, isSilent };
}

export type Prospect = {
  /** The turn that is running now. */
  readonly running: ForecastInput | null;
  /** How long it has shown nothing, where that is unusual. */
  readonly silentMs: number | null;
  /** What the chat's next turn would start from. */
  readonly next: Pick<TurnContext, "chat" | "source" | "project" | "chatSoFar">;
};

export async function prospectOf(db: Db, id: string, nowMs: number): Promise<Prospect | null> {
  const stored = await loadChat(db, id);
  if (!stored) return null;
  const chat = asOf(stored, nowMs);
  const standing = liveStandingOf(chat);
  const progress = standing && progressOf(chat, standing, nowMs);
  return {
    running: progress?.moment ?? null,
    silentMs: progress?.isSilent ? nowMs - progress.lastMs : null,
    next: { chat: id, source: chat.source, project: chat.project, chatSoFar: pastTurnsOf(chat).next },
  };
}
