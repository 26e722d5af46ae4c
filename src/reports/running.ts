import { episodeOf, episodesOf, type Subject } from "../forecast/episode.js";
import type { Moment } from "../forecast/features.js";
import { asOf, type Chat, loadChat } from "../store/chat.js";
import type { Db } from "../store/schema.js";
import { HOUR_MS } from "../timing/format.js";
import { liveStandingOf } from "../timing/live-standing.js";
import type { Standing } from "../timing/standing.js";

/** A turn that has shown nothing for this long was left for dead. Two hours is the longest that a command may run. */
export const ABANDONED_AFTER_MS = 2 * HOUR_MS;

/** The running turn as the forecaster takes it, if there is one and it may still be alive. */
export function momentOf(chat: Chat, { running, evidenceMs }: Standing, nowMs: number): Moment | null {
  if (!running || nowMs - evidenceMs >= ABANDONED_AFTER_MS) return null;
  const { episodes, next } = episodesOf(chat);
  const subject = episodes.find(({ turn }) => turn === running) ?? episodeOf(chat, running, next);
  return { subject, elapsedMs: Math.max(0, nowMs - running.startedAtMs) };
}

export type Prospect = {
  /** The turn that is running now. */
  readonly running: Moment | null;
  /** What the chat's next turn would start from. */
  readonly next: Pick<Subject, "chat" | "source" | "project" | "backdrop">;
};

export async function prospectOf(db: Db, id: string, nowMs: number): Promise<Prospect | null> {
  const stored = await loadChat(db, id);
  if (!stored) return null;
  const chat = asOf(stored, nowMs);
  const standing = liveStandingOf(chat);
  return {
    running: standing && momentOf(chat, standing, nowMs),
    next: { chat: id, source: chat.source, project: chat.project, backdrop: episodesOf(chat).next },
  };
}
