import type { Board, BoardLimit, BoardRow } from "../../../app/live/board.js";
import { asMishap, type Mishap, type State, type StatusReason } from "../../../core/status/state.js";
import type { Calendar } from "../../../core/time/calendar.js";
import { ago, DAY_MS, formatWindow } from "../../../core/time/durations.js";
import { formatWindowLength, NEARLY_USED_PERCENT } from "../../../core/usage-limits.js";
import { roughLength, type Tone, type Toned } from "../figures.js";

export const STATE_TONES: Readonly<Record<State, Tone>> = {
  "needs-input": "bad",
  ready: "good",
  working: "busy",
  waiting: "quiet",
};

/** A chat's state as a person reads it. `state` alone says `ready` of a chat that has stopped for any reason. */
export function stateLabel({ state, reason }: Pick<BoardRow, "state" | "reason">): Toned {
  const mishap = asMishap(reason);
  return mishap ? MISHAP_LABELS[mishap] : { text: state, tone: STATE_TONES[state] };
}

const MISHAP_LABELS: Readonly<Record<Mishap, Toned>> = {
  crashed: { text: "crashed", tone: "bad" },
  error: { text: "failed", tone: "bad" },
  limit: { text: "at a limit", tone: "doubtful" },
};

type Clock = { readonly calendar: Calendar; readonly nowMs: number };

export function needsUser({ state }: BoardRow): boolean {
  return state === "needs-input" || state === "ready";
}

/** Those that are waiting for the person, and not for a limit to end. */
export function waitingRows(chats: readonly BoardRow[], nowMs: number): BoardRow[] {
  return chats.filter((row) => needsUser(row) && !isHeldByLimit(row, nowMs));
}

/** Answers "where do I look, and is there time for coffee?" */
export function boardSummary({ chats, free_s: freeS }: Board, nowMs: number): string {
  const waiting = waitingRows(chats, nowMs).length;
  if (waiting > 0) return `${waiting} of ${chats.length} ${waiting === 1 ? "needs" : "need"} you now`;
  if (chats.length === 0) return "no current chats";
  return freeS === null ? "nobody needs you" : `nobody needs you, and likely nobody will for ${roughLength(freeS)}`;
}

export function describeWhenNeeded(row: BoardRow, clock: Clock): Toned {
  const { p10_s, p50_s, p90_s, basis, unusual } = row;
  if (isHeldByLimit(row, clock.nowMs)) return { text: `at ${resetLabel(Date.parse(row.resets_at ?? ""), clock)}` };
  if (row.reason === "limit" && row.resets_at === null) return { text: "when it resets" };
  if (needsUser(row)) return { text: "now" };
  if (unusual === "silent")
    return { text: row.alive ? "unusually silent" : "silent, cannot tell if alive", tone: "doubtful" };
  if (p10_s === null || p90_s === null) return { text: basis ? "window expired" : "unknown", tone: "quiet" };
  const window = formatWindow(p10_s * 1000, p90_s * 1000);
  if (unusual) return { text: `${window}, unusually long`, tone: "doubtful" };
  return {
    text:
      p50_s === null
        ? `${window}${basis === "declared" ? " declared" : ""}`
        : `~${roughLength(p50_s)} (${window})${basis === "guess" ? " with guess" : ""}`,
  };
}

function isHeldByLimit({ resets_at }: BoardRow, nowMs: number): boolean {
  return resets_at !== null && Date.parse(resets_at) > nowMs;
}

function resetLabel(atMs: number, { calendar, nowMs }: Clock): string {
  return calendar.label(atMs, atMs - nowMs < DAY_MS ? "HH:mm" : "MM-dd HH:mm");
}

/** What it wants, why it has stopped, or the phase that it works in. The state's label names a mishap, so that leaves the phase. */
export function describeReasonOrPhase({ reason, tool, phase }: BoardRow): Toned {
  if (tool !== null) return { text: `allow ${shortenToolName(tool)}?` };
  if (asMishap(reason)) return { text: phase ? `in ${phase}` : "" };
  return { text: reason ?? phase ?? "" };
}

/** An MCP tool's name begins with a prefix that would fill the column: `mcp__github__create_issue`. */
function shortenToolName(tool: string): string {
  return tool.replace(/^mcp__(.+?)__/, "$1:");
}

/** `on fix/login · pane %3`. Empty if neither is known. */
export function describePlace({ branch, pane }: BoardRow): string {
  return [branch && `on ${branch}`, pane && `pane ${pane}`].filter(Boolean).join(" · ");
}

/** The parts of a usage limit's line: `codex`, `5h`, `31%`, `14:30`, `2m ago`. */
export type LimitWords = {
  /** The source, with its id for the limit where that tells two limits apart. */
  readonly name: string;
  readonly window: string;
  readonly used: Toned;
  readonly resets: string;
  readonly seen: string;
};

export function describeLimit(limit: BoardLimit, clock: Clock): LimitWords {
  return {
    name: isMainLimit(limit) ? limit.source : `${limit.source} (${limit.limit})`,
    window: formatWindowLength(limit.window_s),
    used: { text: `${Math.floor(limit.used_percent)}%`, tone: usedTone(limit) },
    resets: resetLabel(Date.parse(limit.resets_at), clock),
    seen: ago(Date.parse(limit.seen_at), clock.nowMs),
  };
}

/** An account's main limit has its source's name for an id, or one that only spells its length. */
function isMainLimit({ source, limit }: BoardLimit): boolean {
  return limit === source || /^[a-z]+_(?:hour|day)$/.test(limit);
}

function usedTone({ used_percent }: BoardLimit): Tone | undefined {
  if (used_percent >= 100) return "bad";
  return used_percent >= NEARLY_USED_PERCENT ? "doubtful" : undefined;
}

/** What is said of a chat that has stopped badly. */
export const MISHAP_PHRASES: Readonly<Record<Mishap, string>> = {
  limit: "has hit a limit",
  crashed: "has crashed",
  error: "has failed",
};

/** What has happened to a chat that needs its user: `web needs input`. */
export function describeNeed({
  state,
  reason,
}: {
  readonly state: string;
  readonly reason: StatusReason | null;
}): string {
  if (state === "needs-input") return "needs input";
  const mishap = asMishap(reason);
  return mishap ? MISHAP_PHRASES[mishap] : "is ready";
}
