import { episodeOf, episodesOf, type Subject } from "../forecast/episode.js";
import type { Moment } from "../forecast/features.js";
import { asOf, type Chat, loadChat } from "../store/chat.js";
import type { Db } from "../store/schema.js";
import { HOUR_MS } from "../timing/format.js";
import { standingOf } from "../timing/standing.js";
import type { Turn } from "../timing/turns.js";

/** A turn that has shown nothing for this long was left for dead. Two hours is the longest that a command may run. */
export const ABANDONED_AFTER_MS = 2 * HOUR_MS;

export function subjectOf(chat: Chat, turn: Turn): Subject {
  const { episodes, next } = episodesOf(chat);
  return episodes.find((episode) => episode.turn === turn) ?? episodeOf(chat, turn, next);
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
  const { running, evidenceMs = 0 } = standingOf(chat) ?? {};
  const hasExited = chat.main.findLast(({ kind }) => kind !== "task-ended")?.kind === "exit";
  const isAlive = running && !hasExited && nowMs - evidenceMs < ABANDONED_AFTER_MS;
  return {
    running: isAlive ? { subject: subjectOf(chat, running), elapsedMs: nowMs - running.startedAtMs } : null,
    next: { chat: id, source: chat.source, project: chat.project, backdrop: episodesOf(chat).next },
  };
}
