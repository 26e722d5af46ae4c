import { asOf, loggedAtMs } from "../core/chat.js";
import { MINUTE_MS } from "../core/format.js";
import { sum } from "../core/quantiles.js";
import { type Finding, findingsOf, type Kind } from "../core/stalls.js";
import { evidenceOf } from "../core/status/evidence.js";
import { chatStatus } from "../core/status/status.js";
import { NAMELESS_LOG } from "../core/threads.js";
import { contains } from "../core/time-range.js";
import { iso, seconds } from "../core/units.js";
import { sourceNamed } from "../sources/index.js";
import { loadChats } from "../store/load-chats.js";
import { chatFacts, suspectChats } from "../store/queries.js";
import { processesOn } from "./live/chat-progress.js";
import type { ListedChat } from "./scope/history.js";
import { defineReport } from "./scope/report.js";
import { chatsIn, idsOf, isTargeted, type Scope } from "./scope/scope.js";
import type { Ceiling } from "./wait-ceiling.js";
import { ceilingOf } from "./wait-ceiling.js";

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
  "killed-background": "Have the agent wait for its background work before it ends.",
  "no-reply": "Check the login, the usage limit and the network, and make the script check the exit status.",
  "died-in-tool": "Look for what ended the process (a timeout, sleep, memory), and for work left half done.",
  "failed-as-success": "Make the script check is_error or the exit status, not the subtype.",
  "background-shell": "If the command mattered, have the agent run it in the foreground.",
};

/** A finding, and when it was, or failing that when its log was last written. */
type Placed = { readonly chat: ListedChat; finding: Finding; readonly orderMs: number; readonly isCurrent: boolean };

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
    ceiling: ceilingOf(facts),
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
  const processes = processesOn(scope.host);
  for await (const stored of loadChats(store.db, idsOf(chats))) {
    const [chat, loaded] = [byId.get(stored.id), asOf(stored, nowMs)];
    if (!chat) continue;
    const { isCurrent } = chatStatus(evidenceOf(loaded), processes.get(chat.id), nowMs);
    for (const finding of findingsOf(loaded, sourceNamed(chat.source)))
      placed.push({ chat, finding, orderMs: finding.atMs ?? loggedAtMs(loaded), isCurrent });
  }
  return joinNameless(placed)
    .filter(({ chat, finding, orderMs, isCurrent }) => {
      const mayBeGoing = finding.certainty === "quiet" && isCurrent;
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
    advice: (kind === "killed-background" && sourceNamed(chat.source)?.waitCeiling?.advice) || ADVICE[kind],
  };
}
