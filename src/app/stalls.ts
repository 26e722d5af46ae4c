import { MINUTE_MS } from "../core/format.js";
import { quantilesOf, sum } from "../core/quantiles.js";
import { eventsOfKind } from "../core/runs.js";
import { type Finding, findingsOf, type Kind } from "../core/stalls.js";
import { NAMELESS_LOG } from "../core/threads.js";
import { contains } from "../core/time-range.js";
import { iso, seconds } from "../core/units.js";
import { CEILING_VARIABLE, DEFAULT_CEILING_MS } from "../sources/claude-code/ceiling.js";
import { asOf, loadChats } from "../store/load-chats.js";
import { chatFacts, suspectChats } from "../store/queries.js";
import type { ListedChat } from "./scope/history.js";
import { defineReport } from "./scope/report.js";
import { chatsIn, idsOf, isTargeted, type Scope } from "./scope/scope.js";

export type Stall = {
  readonly chat: string;
  readonly project: string;
  readonly source: string;
  readonly title: string | null;
  readonly kind: Kind;
  readonly confidence: "confirmed" | "likely";
  readonly at: string | null;
  readonly lost_s: number | null;
  readonly cost_usd: number | null;
  readonly evidence: string;
  readonly advice: string;
};

/** How long the user's background subagents take, against the time that `claude -p` waits for them. */
export type Ceiling = {
  readonly subagents: number;
  readonly p50_s: number | null;
  readonly p90_s: number | null;
  readonly over_default: number;
  /** The least whole number of minutes that would have covered them all. */
  readonly covering_ms: number | null;
};

/** Both lists are newest first. Notes are no stalls. The totals add up what is known. */
export type Stalls = {
  readonly stalls: readonly Stall[];
  readonly notes: readonly Stall[];
  readonly total: { readonly stalls: number; readonly lost_s: number | null; readonly cost_usd: number | null };
  readonly headless_chats: number;
  readonly ceiling: Ceiling;
};

export const stallsReport = defineReport({
  name: "stalls",
  summary: "Unattended runs that died quietly",
  options: {},
  read: stalls,
});

const ADVICE: Readonly<Record<Kind, string>> = {
  "killed-background": `Set ${CEILING_VARIABLE} to 0: \`nem setup --wait-ceiling 0\` does so for every project, and \`nem audit\` finds the scripts that lack it.`,
  "no-reply": "Check the login, the usage limit and the network, and make the script check the exit status.",
  "died-in-tool": "Look for what ended the process (a timeout, sleep, memory), and for work left half done.",
  "failed-as-success": "Make the script check is_error or the exit status, not the subtype.",
  "background-shell": "If the command mattered, have the agent run it in the foreground.",
};

/** Three times the longest that a foreground command may run. Until then, a silent run may still be going. */
const QUIET_MS = 30 * MINUTE_MS;

/** A finding, and when it was, or failing that when its log was last written. */
type Placed = { readonly chat: ListedChat; finding: Finding; readonly orderMs: number };

export async function stalls(scope: Scope): Promise<Stalls> {
  const all = await stallsAndNotes(scope);
  const found = all.filter(isStall);
  const total = (values: (number | null)[]): number | null =>
    values.some((value) => value !== null) ? +sum(values.map((value) => value ?? 0)).toFixed(6) : null;
  const untimed = scope.history.chats.filter((chat) => chat.first_ms === null && isTargeted(scope, chat));
  const facts = await chatFacts(scope.store.db, idsOf([...chatsIn(scope), ...untimed]));
  return {
    stalls: found,
    notes: all.filter((one) => !isStall(one)),
    total: {
      stalls: found.length,
      lost_s: total(found.map(({ lost_s }) => lost_s)),
      cost_usd: total(found.map(({ cost_usd }) => cost_usd)),
    },
    headless_chats: sum(facts.map(({ headless }) => headless)),
    ceiling: ceilingOf(facts.filter(({ source }) => source === "claude-code")),
  };
}

/** For the reports that show stalls beside their own data. */
export async function stallsIn(scope: Scope): Promise<Stall[]> {
  return (await stallsAndNotes(scope)).filter(isStall);
}

function isStall({ kind }: Stall): boolean {
  return kind !== "background-shell";
}

async function stallsAndNotes(scope: Scope): Promise<Stall[]> {
  const { store, history, range, nowMs } = scope;
  const suspects = await suspectChats(store.db);
  const chats = history.chats.filter(({ id, seen_ms }) => suspects.has(id) && (seen_ms ?? Infinity) >= range.startMs);
  const byId = new Map(chats.map((chat) => [chat.id, chat]));
  const placed: Placed[] = [];
  for await (const loaded of loadChats(store.db, idsOf(chats))) {
    const chat = byId.get(loaded.id);
    const loggedMs = eventsOfKind(loaded.log, "logged")[0]?.byMs ?? 0;
    for (const finding of findingsOf(asOf(loaded, nowMs))) {
      if (chat) placed.push({ chat, finding, orderMs: finding.atMs ?? loggedMs });
    }
  }
  return joinNameless(placed)
    .filter(({ chat, finding, orderMs }) => {
      const mayBeGoing = finding.certainty === "quiet" && nowMs - (chat.seen_ms ?? orderMs) < QUIET_MS;
      return !mayBeGoing && isTargeted(scope, chat) && contains(range, orderMs);
    })
    .sort((a, b) => b.orderMs - a.orderMs)
    .map(stallOf);
}

function isNameless({ id, seen_ms }: ListedChat): boolean {
  return id.startsWith(NAMELESS_LOG) && seen_ms === null;
}

/** How far a text log's last write may lie from the kill that a transcript implies. */
const SAME_KILL_MS = MINUTE_MS;

/** A text log names no chat. Its kill is that of a transcript which lost a task of that name, or lost one just then. */
function joinNameless(placed: readonly Placed[]): Placed[] {
  return placed.filter(({ chat, finding: { message }, orderMs }) => {
    if (!message || !isNameless(chat)) return true;
    const same = placed.findLast(({ finding: { message: own, labels, atMs, certainty } }) => {
      if (own || !labels || atMs === null) return false;
      const waitedMs = certainty === "quiet" ? (message.afterMs ?? 0) : 0;
      const isJustThen = orderMs >= atMs - SAME_KILL_MS && orderMs <= atMs + waitedMs + SAME_KILL_MS;
      return isJustThen || (message.label !== undefined && labels.includes(message.label));
    });
    if (!same) return true;
    const evidence = same.finding.evidence.replace(/, and .*/, ", and a log holds the kill message.");
    same.finding = { ...same.finding, kind: "killed-background", certainty: "confirmed", evidence, message };
    return false;
  });
}

function stallOf({ chat, finding: { kind, certainty, atMs, lostMs, costUsd, evidence } }: Placed): Stall {
  const isNote = kind === "background-shell";
  return {
    chat: chat.id,
    project: chat.project.name,
    source: chat.source,
    title: chat.title,
    kind,
    confidence: certainty === "confirmed" ? "confirmed" : "likely",
    at: iso(atMs),
    lost_s: isNote ? null : seconds(lostMs),
    cost_usd: isNote ? null : costUsd,
    evidence,
    advice: ADVICE[kind],
  };
}

export function ceilingOf(chats: readonly { readonly subagents_ms: string | null }[]): Ceiling {
  const lengthsMs = chats.flatMap(({ subagents_ms }): number[] => JSON.parse(subagents_ms ?? "[]"));
  const quantiles = quantilesOf(lengthsMs);
  const longestMs = lengthsMs.reduce((a, b) => Math.max(a, b), 0);
  return {
    subagents: lengthsMs.length,
    p50_s: seconds(quantiles?.p50Ms),
    p90_s: seconds(quantiles?.p90Ms),
    over_default: lengthsMs.filter((ms) => ms > DEFAULT_CEILING_MS).length,
    covering_ms: quantiles && Math.ceil(longestMs / MINUTE_MS) * MINUTE_MS,
  };
}
