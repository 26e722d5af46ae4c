/**
 * The data of `nem statusline`. It runs every few seconds in every open chat, so it uses the follower's saved statuses
 * if it can.
 */

import { type Fields, name } from "../../core/fields.js";
import { MINUTE_MS } from "../../core/time/durations.js";
import type { Host } from "../host.js";
import { spoolLimits } from "../ingest/spool-limits.js";
import { readSavedStatuses, type ShownStatus } from "./saved-statuses.js";

export type StatusLine = {
  /**
   * The chat's own status, or `behind` if another program has the store locked and the status cannot be brought up to
   * date.
   */
  readonly own: ShownStatus | "behind" | undefined;
  /** The other chats that need their user, the most urgent first. */
  readonly others: readonly ShownStatus[];
  readonly nowMs: number;
};

/** Another chat that has finished is shown for this long. One that asks a question is shown until it is answered. */
const SHOW_READY_FOR_MS = 15 * MINUTE_MS;

/** What the status line says of the chat that a payload names. */
export async function loadStatusLine(host: Host, payload: Fields): Promise<StatusLine> {
  spoolLimits(host, payload);
  const chat = name(payload.session_id) ?? "";
  const transcript = name(payload.transcript_path);
  let statuses = await readSavedStatuses(host, chat, transcript);
  if (!statuses) {
    const { workOutStatuses } = await import("./on-demand.js");
    statuses = await workOutStatuses(host, chat, transcript);
  }
  const nowMs = host.now();
  if (!statuses) return { own: "behind", others: [], nowMs };

  const needsUser = ({ state, sinceMs, isCurrent }: ShownStatus): boolean =>
    isCurrent && (state === "needs-input" || (state === "ready" && nowMs - sinceMs < SHOW_READY_FOR_MS));
  const others = statuses
    .filter((status) => status.chat !== chat && needsUser(status))
    .sort((a, b) => Number(a.state === "ready") - Number(b.state === "ready") || b.lastMs - a.lastMs);
  return { own: statuses.find((status) => status.chat === chat), others, nowMs };
}
