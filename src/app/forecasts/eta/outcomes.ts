/** Pairs each past ETA and guess with the time that was really left, for `nem calibration` and `nem export`. */

import { groupBy } from "../../../core/collections.js";
import type { Guess } from "../../../core/events.js";
import { lastPathParts } from "../../../core/paths.js";
import { iso, seconds } from "../../../core/time/json-units.js";
import { isAheadOfEnd } from "../../../core/turns/guesses.js";
import { hasEndedWell, isFinished } from "../../../core/turns/turn.js";
import { listGuessingChats } from "../../../store/queries/chats.js";
import { EVERY_ROW } from "../../../store/queries/selection.js";
import { loadTurns } from "../../../store/queries/work.js";
import type { EtaRow } from "../../../store/schema.js";
import type { ListedChat } from "../../scope/history.js";
import { listShownEtas } from "../../scope/history.js";
import { listChatIds, loadOwnerTest, type Scope } from "../../scope/scope.js";
import { streamChatEvents } from "../../scope/work.js";

export type EtaOutcome = {
  readonly chat: string | null;
  readonly project: string | null;
  readonly written_at: string;
  readonly state: string;
  readonly phase: string | null;
  readonly min_s: number | null;
  readonly max_s: number | null;
  readonly basis: string | null;
  /** The time until attention was really needed. Unknown unless one turn was running, and it ended by itself. */
  readonly actual_s: number | null;
  readonly guess_s: number | null;
};

/** Every ETA that was written, with what then happened. */
export async function listEtaOutcomes(scope: Scope): Promise<EtaOutcome[]> {
  const { store, history } = scope;
  const byId = new Map(history.chats.map((chat) => [chat.id, chat]));
  const byProject = groupBy(history.chats, ({ project }) => project);
  const isTargeted = await loadOwnerTest(scope);
  const etas: EtaOutcome[] = [];
  for (const eta of await listShownEtas(store, scope.range)) {
    const project = history.projects.get(eta.project ?? "");
    const named = byId.get(eta.chat ?? "");
    // An ETA that names no chat may be about any chat of its project.
    let possible: readonly ListedChat[] = [];
    if (named) possible = [named];
    else if (eta.chat === null && project) possible = byProject.get(project) ?? [];
    const candidates = possible.filter(
      ({ first_ms, last_ms }) => (first_ms ?? Infinity) <= eta.written_at_ms && (last_ms ?? 0) >= eta.written_at_ms,
    );
    const running = await findTurnRunningAt(scope, listChatIds(candidates), eta);
    const chat = named ?? candidates.find(({ id }) => id === running?.chat);
    if (!isTargeted(chat, project)) continue;
    etas.push({
      chat: chat?.id ?? eta.chat,
      project: (chat?.project ?? project)?.name ?? (eta.project && lastPathParts(eta.project)),
      written_at: iso(eta.written_at_ms),
      state: eta.state,
      phase: eta.phase,
      min_s: seconds(eta.min_ms),
      max_s: seconds(eta.max_ms),
      basis: eta.basis,
      actual_s: seconds(running?.remainingMs),
      guess_s: seconds(eta.guess_ms),
    });
  }
  return etas;
}

/**
 * The guesses at the start of agents' replies, each as a window whose two bounds are equal. Guesses that came through
 * `nem eta write` are left out.
 */
export async function listGuessOutcomes(scope: Scope): Promise<EtaOutcome[]> {
  const etas: EtaOutcome[] = [];
  for await (const { matched, chat } of streamChatEvents(scope, await listGuessingChats(scope.store.db))) {
    const written = new Set<Guess>(chat.written.filter((event) => event.kind === "guess"));
    for (const [ordinal, turn] of chat.turns.entries()) {
      for (const guess of turn.guesses) {
        const project = matched.projectAt(ordinal, guess.atMs);
        if (!project || written.has(guess)) continue;
        const guess_s = seconds(guess.leftMs);
        const isScored = isFinished(turn) && isAheadOfEnd(guess, turn);
        etas.push({
          chat: chat.id,
          project: project.name,
          written_at: iso(guess.atMs),
          state: "working",
          phase: null,
          basis: "guess",
          min_s: guess_s,
          max_s: guess_s,
          guess_s,
          actual_s: isScored ? seconds(turn.endedAtMs - guess.atMs) : null,
        });
      }
    }
  }
  return etas;
}

/** The turn of these chats that was running when an ETA was written. Undefined if none was, or several were. */
async function findTurnRunningAt(
  { store }: Scope,
  chats: readonly string[],
  { written_at_ms: atMs }: EtaRow,
): Promise<{ chat: string; remainingMs: number | null } | undefined> {
  if (chats.length === 0) return undefined;
  const byChat = await loadTurns(store.db, { ...EVERY_ROW, chats }, ["started_at_ms", "ended_at_ms", "outcome"]);
  const turns = [...byChat].flatMap(([chat, chatTurns]) => chatTurns.map((turn) => ({ ...turn, chat })));
  const running = turns.filter(({ started_at_ms, ended_at_ms }) => started_at_ms <= atMs && atMs <= ended_at_ms);
  const [turn] = running;
  if (!turn || running.length > 1) return undefined;
  return { chat: turn.chat, remainingMs: hasEndedWell(turn.outcome) ? turn.ended_at_ms - atMs : null };
}
