/** The status line runs every few seconds in every open chat, so it prints from what the follower wrote, if it can. */

import { type Fields, name } from "../../core/fields.js";
import { MINUTE_MS } from "../../core/time/durations.js";
import type { Host } from "../host.js";
import { spoolLimits } from "../ingest/spool-limits.js";
import { readSavedStatuses, type ShownStatus } from "./saved-statuses.js";

export type StatusLine = {
  /** `behind` if another program holds the store, so that the chat's news cannot be read. */
  readonly own: ShownStatus | "behind" | undefined;
  /** The other chats that need their user, the most urgent first. */
  readonly others: readonly ShownStatus[];
  readonly nowMs: number;
};

/** A finished chat is news for this long. A question stays until it is answered. */
const READY_IS_NEWS_MS = 15 * MINUTE_MS;

/** What the status line says of the chat that a payload names. */
export async function loadStatusLine(host: Host, payload: Fields): Promise<StatusLine> {
  spoolLimits(host, payload);
  const chat = name(payload.session_id) ?? "";
  const transcript = name(payload.transcript_path);
  const statuses =
    (await readSavedStatuses(host, chat, transcript)) ??
    (await (await import("./on-demand.js")).workOutStatuses(host, chat, transcript));
  const nowMs = host.now();
  if (!statuses) return { own: "behind", others: [], nowMs };

  const isNews = ({ state, sinceMs, isCurrent }: ShownStatus): boolean =>
    isCurrent && (state === "needs-input" || (state === "ready" && nowMs - sinceMs < READY_IS_NEWS_MS));
  const others = statuses
    .filter((status) => status.chat !== chat && isNews(status))
    .sort((a, b) => Number(a.state === "ready") - Number(b.state === "ready") || b.lastMs - a.lastMs);
  return { own: statuses.find((status) => status.chat === chat), others, nowMs };
}
