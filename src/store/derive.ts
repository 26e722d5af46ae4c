import { blockedMs, modelOf } from "../core/calls.js";
import { isOpener } from "../core/events.js";
import { intervalsOf } from "../core/intervals.js";
import { firstEntries } from "../core/phases.js";
import { costOf, isHeadless } from "../core/runs.js";
import { DEFAULT_CAPS } from "../core/span.js";
import { findingsOf } from "../core/stalls.js";
import { liveStandingOf } from "../core/status/evidence.js";
import { isFinished } from "../core/turns.js";
import { subagentLengthsMs } from "../sources/claude-code/ceiling.js";
import { allThreadChats, withAncestors } from "./archive.js";
import { assemble, CHATS_PER_BATCH, type Chat, type RawChat, rawChats } from "./load-chats.js";
import { packRollUp } from "./roll-up.js";
import type { ChatRow, Db, TurnRow } from "./schema.js";
import { anyOf, getNote, put, setNote, writing } from "./statements.js";

/** Raise it when the same events would give other turns, phases or roll-ups. */
const DERIVATION_VERSION = "1";

export async function isDerivationCurrent(db: Db): Promise<boolean> {
  return (await getNote(db, "derivation")) === DERIVATION_VERSION;
}

/** Rebuilds everything that is derived, if other rules made it. */
export async function refreshDerived(db: Db): Promise<void> {
  if (await isDerivationCurrent(db)) return;
  await writing(db, async () => {
    if (await isDerivationCurrent(db)) return;
    for (const table of ["openers", "chats", "turns", "notes"] as const) await db.deleteFrom(table).execute();
    await derive(db, await allThreadChats(db));
    await setNote(db, "derivation", DERIVATION_VERSION);
  });
}

/** Brings the derived rows of these chats, and of their forks, up to date. Returns how many turns are new. */
export async function derive(db: Db, changed: Iterable<string>): Promise<number> {
  const ids = [...(await withAncestors(db, changed))];
  let newTurns = 0;
  for (let at = 0; at < ids.length; at += CHATS_PER_BATCH) {
    newTurns += await deriveBatch(db, ids.slice(at, at + CHATS_PER_BATCH));
  }
  return newTurns;
}

async function deriveBatch(db: Db, ids: readonly string[]): Promise<number> {
  const raw = await rawChats(db, ids);
  const changed = [...raw.values()];
  await put(
    db,
    "openers",
    changed.flatMap(({ id, main }) => main.filter(isOpener).map(({ key }) => ({ key, chat: id }))),
  );
  // A change to a chat can change what its relatives own, and to know that, their relatives are needed too.
  const relatives = await relativesOf(db, changed, raw);
  const affected = [...raw.values()];
  for (const [id, kin] of await relativesOf(db, affected.slice(changed.length), raw)) relatives.set(id, kin);

  const chatRows: ChatRow[] = [];
  const turnRows: TurnRow[] = [];
  for (const one of affected) {
    const owners = (relatives.get(one.id) ?? []).filter((relative) => precedes(relative, one));
    const chat = assemble(one, owners);
    const turns = turnRowsOf(chat);
    chatRows.push(chatRow(chat, owners, turns));
    for (const row of turns) turnRows.push(row);
  }
  const affectedIds = anyOf(affected.map(({ id }) => id));
  const { numDeletedRows } = await db.deleteFrom("turns").where("chat", "in", affectedIds).executeTakeFirst();
  await put(db, "chats", chatRows);
  await put(db, "turns", turnRows);
  return Math.max(0, turnRows.length - Number(numDeletedRows));
}

/** The chats that share a turn with each of these. Any that `loaded` lacks are added to it. */
async function relativesOf(
  db: Db,
  chats: readonly RawChat[],
  loaded: Map<string, RawChat>,
): Promise<Map<string, RawChat[]>> {
  const keys = chats.flatMap(({ main }) => main.filter(isOpener).map(({ key }) => key));
  if (keys.length === 0) return new Map();
  const pairs = await db
    .selectFrom("openers as own")
    .innerJoin("openers as other", (join) => join.onRef("other.key", "=", "own.key"))
    .where("own.key", "in", anyOf(keys))
    .whereRef("other.chat", "!=", "own.chat")
    .select(["own.chat as chat", "other.chat as relative"])
    .distinct()
    .orderBy("relative")
    .execute();
  const missing = pairs.map(({ relative }) => relative).filter((id) => !loaded.has(id));
  if (missing.length > 0) for (const [id, chat] of await rawChats(db, missing)) loaded.set(id, chat);
  const kinOf = (id: string): RawChat[] =>
    pairs.flatMap(({ chat, relative }) => (chat === id ? (loaded.get(relative) ?? []) : []));
  return new Map(chats.map(({ id }) => [id, kinOf(id)]));
}

/**
 * Which of two chats owns the history that they share. The order is total and rests on their events alone,
 * so each event is counted once, whatever the order of imports.
 */
function precedes(a: RawChat, b: RawChat): boolean {
  const startMs = ({ main }: RawChat): number => main.find(isOpener)?.atMs ?? 0;
  const endMs = ({ main }: RawChat): number => main.at(-1)?.atMs ?? 0;
  const order = startMs(a) - startMs(b) || Number(a.fork) - Number(b.fork) || endMs(a) - endMs(b);
  return order === 0 ? a.id < b.id : order < 0;
}

function chatRow(chat: Chat, owners: readonly RawChat[], turns: readonly TurnRow[]): ChatRow {
  const spanEvents = chat.spanEvents();
  const standing = liveStandingOf(chat);
  const subagentsMs = subagentLengthsMs(chat);
  let seenMs = 0;
  for (const events of [chat.main, chat.log, chat.signals, ...chat.subagents.values()]) {
    for (const { atMs } of events) seenMs = Math.max(seenMs, atMs);
  }
  return {
    id: chat.id,
    source: chat.source,
    project: chat.project,
    title: chat.title,
    inherits: owners.length > 0 ? JSON.stringify(owners.map(({ id }) => id)) : null,
    first_ms: spanEvents[0]?.atMs ?? null,
    last_ms: spanEvents.at(-1)?.atMs ?? null,
    seen_ms: seenMs || null,
    state: standing?.state ?? null,
    state_ms: standing?.sinceMs ?? null,
    hooked_ms: chat.signals.at(-1)?.atMs ?? null,
    headless: isHeadless(chat) ? 1 : 0,
    suspect: findingsOf(chat).length > 0 ? 1 : 0,
    cost_usd: costOf(chat),
    subagents_ms: subagentsMs.length > 0 ? JSON.stringify(subagentsMs) : null,
    roll_up: packRollUp({ intervals: intervalsOf(spanEvents, DEFAULT_CAPS), turns }),
  };
}

function turnRowsOf(chat: Chat): TurnRow[] {
  let branch: string | null = null;
  return chat.turns.map((turn, ordinal) => {
    branch = turn.opener.branch ?? branch;
    const entries = firstEntries(turn).map(({ phase, atMs }) => [phase, atMs - turn.startedAtMs]);
    return {
      chat: chat.id,
      ordinal,
      started_at_ms: turn.startedAtMs,
      ended_at_ms: turn.endedAtMs,
      trigger: turn.trigger,
      outcome: turn.outcome,
      finished: isFinished(turn) ? 1 : 0,
      model: modelOf(turn),
      branch,
      tool_calls: turn.events.filter(({ kind }) => kind === "call" || kind === "question").length,
      blocked_ms: blockedMs(turn),
      phases: JSON.stringify(Object.fromEntries(entries)),
    };
  });
}
