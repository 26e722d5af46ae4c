import { episodeOf, episodesOf, type Subject } from "../forecast/episode.js";
import type { Moment } from "../forecast/features.js";
import { asOf, type Chat, loadChat } from "../store/chat.js";
import type { Db } from "../store/schema.js";
import { HOUR_MS, MINUTE_MS } from "../timing/format.js";
import { liveStandingOf } from "../timing/live-standing.js";
import type { Standing } from "../timing/standing.js";
import { toolRuns } from "../timing/tool-time.js";

/** A turn that has shown nothing for this long was left for dead. Two hours is the longest that a command may run. */
export const ABANDONED_AFTER_MS = 2 * HOUR_MS;
/** A model seldom writes for longer than the first without a record, and a command times out at the second. */
const SILENT_AFTER_MS = 5 * MINUTE_MS;
const SILENT_IN_TOOL_AFTER_MS = 10 * MINUTE_MS;

export type Progress = {
  /** The turn as the forecaster takes it, unless it was left for dead. */
  readonly moment: Moment | null;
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
  const isInTool = state === "waiting" || toolRuns(running).some(({ endedAtMs }) => endedAtMs === null);
  const isSilent = state !== "needs-input" && quietMs > (isInTool ? SILENT_IN_TOOL_AFTER_MS : SILENT_AFTER_MS);
  if (quietMs >= ABANDONED_AFTER_MS) return { moment: null, lastMs, isSilent };

  const { episodes, next } = episodesOf(chat);
  const subject = episodes.find(({ turn }) => turn === running) ?? episodeOf(chat, running, next);
  return { moment: { subject, elapsedMs: Math.max(0, nowMs - running.startedAtMs) }, lastMs, isSilent };
}

export type Prospect = {
  /** The turn that is running now. */
  readonly running: Moment | null;
  /** How long it has shown nothing, where that is unusual. */
  readonly silentMs: number | null;
  /** What the chat's next turn would start from. */
  readonly next: Pick<Subject, "chat" | "source" | "project" | "backdrop">;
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
    next: { chat: id, source: chat.source, project: chat.project, backdrop: episodesOf(chat).next },
  };
}
