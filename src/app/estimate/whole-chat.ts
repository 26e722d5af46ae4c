import { count, format } from "../../core/format.js";
import type { Project } from "../../core/projects.js";
import { quantilesOf } from "../../core/quantiles.js";
import { promptFeatures } from "../../core/text-features.js";
import { FEWEST_TURNS } from "../../forecast/forecaster.js";
import { pastTurnsOf } from "../../forecast/past-turn.js";
import { bySimilarity } from "../../forecast/similar.js";
import { loadChats } from "../../store/load-chats.js";
import type { Scope } from "../scope/scope.js";
import { EVERYTHING } from "../scope/target.js";
import { stats } from "../stats/stats.js";
import type { Question } from "./question.js";
import { type Comparable, type Estimate, knownEstimate, unknownEstimate } from "./result.js";

/** The chats whose first prompts are compared, and the share of them that counts as alike. */
const CHATS_TO_COMPARE = 300;
const ALIKE_SHARE = 1 / 3;

/** How long a whole task takes: plain quantiles of the active time of past chats. */
export async function estimateChat(scope: Scope, question: Question, project: Project | undefined): Promise<Estimate> {
  const { target, history, nowMs, caps } = scope;
  const { groups } = await stats({ ...scope, target: EVERYTHING }, "chat");
  const ownId = target.is === "chat" ? target.chat.id : undefined;
  const elapsedMs = question.elapsedMs ?? 1000 * (groups.find(({ key }) => key === ownId)?.active_s ?? 0);
  const chats = new Map(history.chats.map((chat) => [chat.id, chat]));
  const past = groups
    .flatMap(({ key, first, last, finished_turns, active_s }): Comparable[] => {
      const chat = chats.get(key ?? "");
      // A chat in its current sitting is not over, and would pull the figures down.
      const isOver = last !== null && nowMs - Date.parse(last) > caps.sessionGapMs;
      if (!chat || !first || !isOver || key === ownId || finished_turns === 0 || active_s * 1000 <= elapsedMs)
        return [];
      return [
        { chat: chat.id, project: chat.project.name, title: chat.title, started_at: first, duration_s: active_s },
      ];
    })
    .sort((a, b) => Date.parse(b.started_at) - Date.parse(a.started_at));

  const own = past.filter((chat) => chat.project === project?.name);
  const pool = own.length >= FEWEST_TURNS ? own : past;
  const sample = question.prompt === undefined ? pool : await mostAlike(scope, question.prompt, pool);
  const longer = elapsedMs > 0 ? ` that ran over ${format(elapsedMs)}` : "";
  const window = quantilesOf(sample.map(({ duration_s }) => duration_s * 1000 - elapsedMs));
  if (!window || sample.length < FEWEST_TURNS) return unknownEstimate("chat", sample.length, "finished chat", longer);
  const alike = sample.length < pool.length && question.prompt !== undefined ? ", those that began most like this" : "";
  return {
    ...knownEstimate("chat", window, elapsedMs, sample.length),
    basis: `the active time of ${count(sample.length, "chat")} in ${pool === own ? project?.name : "all projects"}${longer}${alike}`,
    comparables: sample.slice(0, 3),
  };
}

async function mostAlike({ store, nowMs }: Scope, prompt: string, pool: readonly Comparable[]): Promise<Comparable[]> {
  const recent = new Map(pool.slice(0, CHATS_TO_COMPARE).map((chat) => [chat.chat, chat]));
  const openings = [];
  for await (const chat of loadChats(store.db, [...recent.keys()])) {
    openings.push(...pastTurnsOf({ ...chat, turns: chat.turns.slice(0, 1) }).pastTurns);
  }
  return bySimilarity({ startedAtMs: nowMs, opening: { features: promptFeatures(prompt) } }, openings)
    .slice(0, Math.max(FEWEST_TURNS, Math.ceil(recent.size * ALIKE_SHARE)))
    .flatMap(({ chat }) => recent.get(chat) ?? []);
}
