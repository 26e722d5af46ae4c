import type { Fields } from "../../core/fields.js";
import { name } from "../../core/fields.js";
import { MINUTE_MS } from "../../core/format.js";
import type { Reason } from "../../core/status/state.js";
import type { Status } from "../../core/status/status.js";
import { chatStatus, LONGEST_CURRENT_MS } from "../../core/status/status.js";
import { chatsSeenSince } from "../../store/queries.js";
import { loadConfig } from "../config-file.js";
import { listLatestWrites, readChatRecord } from "../eta/written-records.js";
import type { Host } from "../host.js";
import { spoolLimits } from "../ingest/spool-limits.js";
import { withStoreAtOnce } from "./at-once.js";
import { processesOn } from "./chat-progress.js";
import type { CurrentChat } from "./current-chat.js";
import { currentChat } from "./current-chat.js";

export type StatusLine = {
  readonly own: CurrentChat["now"] | "behind";
  /** The other chats that need their user, the most urgent first. */
  readonly others: readonly {
    readonly project: string | null;
    readonly state: Status["state"];
    readonly reason: Reason | null;
  }[];
  readonly nowMs: number;
};

/** A finished chat is news for this long. A question stays until it is answered. */
const READY_IS_NEWS_MS = 15 * MINUTE_MS;

/** What the status line says of the chat that a payload names. */
export async function statusLine(host: Host, payload: Fields): Promise<StatusLine> {
  spoolLimits(host, payload);
  const query = {
    chat: name(payload.session_id) ?? "",
    transcript: name(payload.transcript_path),
    withOthers: true,
  } as const;
  const line = await withStoreAtOnce(host, loadConfig(host.dataFolder, host.home), query, async (store) => {
    const { now, isBehind } = await currentChat(store, host, query);
    const own = isBehind ? ("behind" as const) : now;
    const nowMs = host.now();
    const processes = processesOn(host);
    const writes = await listLatestWrites(store, nowMs);
    const others = (await chatsSeenSince(store.db, nowMs - LONGEST_CURRENT_MS)).flatMap(({ id, project, evidence }) => {
      if (id === query.chat) return [];
      const written = readChatRecord(writes, id);
      const { state, reason, sinceMs, isCurrent } = chatStatus(evidence, processes.get(id), nowMs, written);
      const isNews = state === "needs-input" || (state === "ready" && nowMs - sinceMs < READY_IS_NEWS_MS);
      return isCurrent && isNews ? { project, state, reason } : [];
    });
    return { own, others: others.sort((a, b) => Number(a.state === "ready") - Number(b.state === "ready")), nowMs };
  });
  return line ?? { own: "behind", others: [], nowMs: host.now() };
}
