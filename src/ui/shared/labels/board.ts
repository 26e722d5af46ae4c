/**
 * The wording of the board's rows and usage limits. The launcher imports this file through the status line, so it is
 * loaded on every hook call and must stay quick to load.
 */

import type { Board, BoardLimit, BoardRow } from "../../../app/live/board.js";
import { percent } from "../../../core/numbers.js";
import { asMishap, type Mishap, type State, type StatusReason } from "../../../core/status/state.js";
import type { Calendar } from "../../../core/time/calendar.js";
import { ago, DAY_MS, formatWindow } from "../../../core/time/durations.js";
import { formatWindowLength, NEARLY_USED_PERCENT } from "../../../core/usage-limits.js";
import { roughLength, type Tone, type Toned } from "../formatting.js";

const STATE_TONES: Readonly<Record<State, Tone>> = {
  "needs-input": "bad",
  ready: "good",
  working: "busy",
  waiting: "quiet",
};

const MISHAP_LABELS: Readonly<Record<Mishap, Toned>> = {
  crashed: { text: "crashed", tone: "bad" },
  error: { text: "failed", tone: "bad" },
  limit: { text: "at a limit", tone: "doubtful" },
};

/** Completes "the chat has …", for a chat that has stopped badly. */
export const MISHAP_VERBS: Readonly<Record<Mishap, string>> = {
  limit: "hit a limit",
  crashed: "crashed",
  error: "failed",
};

type Clock = { readonly calendar: Calendar; readonly nowMs: number };

/**
 * The label for a chat's state. After a crash, an error or a usage limit, the label names that instead, since the state
 * of such a chat is just `ready`.
 */
export function stateLabel({ state, reason }: Pick<BoardRow, "state" | "reason">): Toned {
  const mishap = asMishap(reason);
  return mishap ? MISHAP_LABELS[mishap] : { text: state, tone: STATE_TONES[state] };
}

/** Says why a chat needs its user, in words that follow the project's name: `needs input`, `has crashed`. */
export function describeNeed({
  state,
  reason,
}: {
  readonly state: string;
  readonly reason: StatusReason | null;
}): string {
  if (state === "needs-input") return "needs input";
  const mishap = asMishap(reason);
  return mishap ? `has ${MISHAP_VERBS[mishap]}` : "is ready";
}

/**
 * Whether the board has nothing to show. Even with no transcripts, it can have a usage limit or a record from
 * `nem eta write`.
 */
export function isEmptyBoard({ chats, stalls, limits }: Board): boolean {
  return chats.length + stalls.length + limits.length === 0;
}

export function needsUser({ state }: BoardRow): boolean {
  return state === "needs-input" || state === "ready";
}

/** The rows that wait for the user. One that waits for a usage limit to reset is left out. */
export function waitingRows(chats: readonly BoardRow[], nowMs: number): BoardRow[] {
  return chats.filter((row) => needsUser(row) && !isHeldByLimit(row, nowMs));
}

/** The board's heading, which answers "where do I look, and is there time for coffee?" */
export function boardSummary({ chats, free_s: freeS, free_held: held }: Board, nowMs: number): string {
  const waiting = waitingRows(chats, nowMs).length;
  if (waiting > 0) return `${waiting} of ${chats.length} ${waiting === 1 ? "needs" : "need"} you now`;
  if (chats.length === 0) return "no current chats";
  if (freeS === null) return "nobody needs you";
  const record = held === null ? "" : ` (${percent(held)} have held)`;
  return `nobody needs you, and likely nobody will for ${roughLength(freeS)}${record}`;
}

/** Follows the window of a chat whose mode can ask for permission. */
export const MAY_ASK_NOTE = "may ask sooner";

/** Whether a row shows a window that a request for permission could cut short. */
export function mayAskSooner({ may_ask, p90_s, unusual }: BoardRow): boolean {
  return may_ask === true && p90_s !== null && unusual !== "silent";
}

/**
 * The text of the column "Needs you in". With a `footnoteMark`, that mark stands in for `MAY_ASK_NOTE`. It comes
 * straight after the window, so that a narrow column does not cut it off.
 */
export function describeWhenNeeded(row: BoardRow, clock: Clock, footnoteMark?: string): Toned {
  if (isHeldByLimit(row, clock.nowMs)) return { text: `at ${formatResetTime(Date.parse(row.resets_at ?? ""), clock)}` };
  if (row.reason === "limit" && row.resets_at === null) return { text: "when it resets" };
  if (needsUser(row)) return { text: "now" };
  if (row.unusual === "silent")
    return { text: row.alive ? "unusually silent" : "silent, cannot tell if alive", tone: "doubtful" };
  if (!mayAskSooner(row)) return describeForecast(row);
  if (footnoteMark) return describeForecast(row, footnoteMark);
  const forecast = describeForecast(row);
  return { ...forecast, text: `${forecast.text}, ${MAY_ASK_NOTE}` };
}

function describeForecast({ p10_s, p50_s, p90_s, basis, unusual }: BoardRow, mark = ""): Toned {
  if (p10_s === null || p90_s === null) return { text: basis ? "window expired" : "unknown", tone: "quiet" };
  const window = formatWindow(p10_s * 1000, p90_s * 1000);
  if (unusual) return { text: `${window}${mark}, unusually long`, tone: "doubtful" };
  if (p50_s === null) return { text: basis === "declared" ? `${window}${mark} declared` : `${window}${mark}` };
  const forecast = `~${roughLength(p50_s)} (${window})${mark}`;
  return { text: basis === "guess" ? `${forecast} with guess` : forecast };
}

function isHeldByLimit({ resets_at }: BoardRow, nowMs: number): boolean {
  return resets_at !== null && Date.parse(resets_at) > nowMs;
}

function formatResetTime(atMs: number, { calendar, nowMs }: Clock): string {
  return calendar.label(atMs, atMs - nowMs < DAY_MS ? "HH:mm" : "MM-dd HH:mm");
}

/**
 * The text of the column "Why": the tool that a chat asks to use, its reason for stopping, or the phase of its work.
 */
export function describeReasonOrPhase({ reason, tool, phase }: BoardRow): Toned {
  if (tool !== null) return { text: `allow ${shortenToolName(tool)}?` };
  // The State column already names a crash, an error or a limit, so only the phase is shown here.
  if (asMishap(reason)) return { text: phase ? `in ${phase}` : "" };
  return { text: reason ?? phase ?? "" };
}

/** Writes `mcp__github__create_issue` as `github:create_issue`, since the prefix would fill the column. */
function shortenToolName(tool: string): string {
  return tool.replace(/^mcp__(.+?)__/, "$1:");
}

/** Says where a chat is: `on fix/login · pane %3`. Empty if neither its branch nor its pane is known. */
export function describePlace({ branch, pane }: BoardRow): string {
  return [branch && `on ${branch}`, pane && `pane ${pane}`].filter(Boolean).join(" · ");
}

/** The parts of a usage limit's line: `codex`, `5h`, `31%`, `14:30`, `2m ago`. */
export type LimitWords = {
  /** The source's name, and the limit's id too unless it is the account's main limit. */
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
    resets: formatResetTime(Date.parse(limit.resets_at), clock),
    seen: ago(Date.parse(limit.seen_at), clock.nowMs),
  };
}

/**
 * Whether this is the account's main usage limit. Such a limit's id is either the source's name or just the length of
 * its window, such as `five_hour`.
 */
function isMainLimit({ source, limit }: BoardLimit): boolean {
  return limit === source || /^[a-z]+_(?:hour|day)$/.test(limit);
}

function usedTone({ used_percent }: BoardLimit): Tone | undefined {
  if (used_percent >= 100) return "bad";
  return used_percent >= NEARLY_USED_PERCENT ? "doubtful" : undefined;
}
