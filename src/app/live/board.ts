import { HOUR_MS } from "../../core/format.js";
import type { Phase } from "../../core/phases.js";
import { lastSegments } from "../../core/projects.js";
import type { State } from "../../core/status/from-transcript.js";
import { iso } from "../../core/units.js";
import type { Forecaster } from "../../forecast/forecaster.js";
import { clientStatuses } from "../../sources/claude-code/processes.js";
import { loadChats } from "../../store/load-chats.js";
import { etasWritten } from "../../store/queries.js";
import { readRecord } from "../eta/record.js";
import { etaStatus } from "../eta/show.js";
import { forecasterAt } from "../forecasting/forecaster.js";
import { CURRENT_FOR_MS } from "../ingest/hook-reports.js";
import type { ListedChat } from "../scope/history.js";
import { defineReport } from "../scope/report.js";
import { idsOf, isEtaTargeted, isTargeted, type Scope } from "../scope/scope.js";
import { type Stall, stallsIn } from "../stalls.js";
import { type Outlook, outlookOf } from "./chat-progress.js";

export type BoardRow = {
  /** Null for a hand-written record that names no chat. */
  readonly chat: string | null;
  readonly project: string | null;
  readonly source: string | null;
  readonly title: string | null;
  readonly state: State;
  readonly since: string;
  readonly phase: Phase | null;
  readonly p10_s: number | null;
  readonly p50_s: number | null;
  readonly p90_s: number | null;
  readonly basis: "declared" | "calibrated" | null;
  readonly unusual: Outlook["unusual"];
  /** The hand-written record that the row comes from, if any. */
  readonly file: string | null;
};

export type Board = { readonly chats: readonly BoardRow[]; readonly stalls: readonly Stall[] };

export const boardReport = defineReport({
  name: "watch",
  summary: "A live board of which agent needs you next",
  options: {},
  read: board,
});

const URGENCY: readonly State[] = ["needs-input", "ready", "working", "waiting"];

/** An open question stays for a working day. Anything else that has been idle this long drops off. */
const IDLE_AFTER_MS = 3 * HOUR_MS;

function isCurrent(state: State, evidenceMs: number, nowMs: number): boolean {
  return nowMs - evidenceMs < (state === "needs-input" ? CURRENT_FOR_MS : IDLE_AFTER_MS);
}

/** The current chats, the most urgent first. */
export async function board(scope: Scope): Promise<Board> {
  const clients = clientStatuses(scope.host);
  const { store, history, nowMs } = scope;
  const recent = history.chats.filter(
    (chat) => isTargeted(scope, chat) && nowMs - (chat.seen_ms ?? 0) < CURRENT_FOR_MS,
  );
  let trained: Promise<Forecaster> | undefined;
  const forecaster = (): Promise<Forecaster> => {
    trained ??= forecasterAt(store.db, nowMs);
    return trained;
  };
  const stalls = await stallsIn({ ...scope, range: { startMs: nowMs - CURRENT_FOR_MS, endMs: Infinity } });
  const written = await writtenRows(scope);
  const rows = written.filter(({ chat }) => !recent.some(({ id }) => id === chat));
  for await (const chat of loadChats(store.db, idsOf(recent))) {
    const outlook = await outlookOf(chat, nowMs, forecaster, clients.get(chat.id));
    const listed = recent.find(({ id }) => id === chat.id);
    const hasDied = ({ chat: id, at }: Stall): boolean =>
      id === chat.id && (at === null || Date.parse(at) >= (outlook?.sinceMs ?? 0));
    if (!outlook || !listed || stalls.some(hasDied)) continue;
    const own = written.findLast((row) => row.chat === chat.id);
    const row = rowOf(listed, outlook);
    const isNewest = own && Date.parse(own.since) >= outlook.evidenceMs;
    // The agent's next step does not take back a window that it declared for this turn.
    const stillApplies = own?.state === row.state && own.p90_s !== null && Date.parse(own.since) >= outlook.sinceMs;
    if (own && (isNewest || stillApplies))
      rows.push({ ...own, ...(own.state === row.state && { since: row.since }), unusual: row.unusual });
    else if (isCurrent(outlook.state, outlook.evidenceMs, nowMs)) rows.push(row);
  }
  return { chats: rows.sort(byUrgency), stalls };
}

/** Of those that need the user, the longest wait comes first, and of the others, the soonest. */
function byUrgency(a: BoardRow, b: BoardRow): number {
  const soonS = (row: BoardRow): number => row.p50_s ?? row.p90_s ?? Number.MAX_VALUE;
  return (
    URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state) ||
    soonS(a) - soonS(b) ||
    Date.parse(a.since) - Date.parse(b.since)
  );
}

function rowOf(
  { id, project, source, title }: ListedChat,
  { state, sinceMs, phase, window, unusual }: Outlook,
): BoardRow {
  const { p10_s = null, p50_s = null, p90_s = null } = window?.cited ?? {};
  const forecast = { p10_s, p50_s, p90_s, basis: window?.basis ?? null, unusual };
  return { chat: id, project: project.name, source, title, state, since: iso(sinceMs), phase, ...forecast, file: null };
}

async function writtenRows(scope: Scope): Promise<BoardRow[]> {
  const { store, history, nowMs } = scope;
  const etas = await etasWritten(store.db, { startMs: nowMs - CURRENT_FOR_MS, endMs: Infinity });
  return [...new Map(etas.map((eta) => [eta.file, eta])).values()].flatMap((eta): BoardRow[] => {
    const record = readRecord(eta.file);
    if ("cause" in record || record.by === "hook") return [];
    const chat = history.chats.find(({ id }) => id === eta.chat);
    const project = chat?.project ?? history.projects.get(eta.project ?? "");
    const isMeant = isEtaTargeted(scope, chat, project);
    const { min_s, max_s, basis } = etaStatus(record, nowMs);
    if (!isMeant || (max_s === null && !isCurrent(record.state, Date.parse(record.written_at), nowMs))) return [];
    return [
      {
        chat: eta.chat,
        project: project?.name ?? (eta.project && lastSegments(eta.project)),
        source: chat?.source ?? null,
        title: chat?.title ?? null,
        state: record.state,
        since: record.written_at,
        phase: record.phase,
        p10_s: min_s,
        p50_s: null,
        p90_s: max_s,
        basis,
        unusual: null,
        file: eta.file,
      },
    ];
  });
}
