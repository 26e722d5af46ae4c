import { count } from "../../../core/numbers.js";
import { extractPromptFeatures } from "../../../core/privacy/text-features.js";
import type { Project } from "../../../core/projects.js";
import { computeQuantiles } from "../../../core/statistics.js";
import { format } from "../../../core/time/durations.js";
import { FEWEST_TURNS } from "../../../forecast/forecaster.js";
import { listPastTurns } from "../../../forecast/past-turn.js";
import { sortBySimilarity } from "../../../forecast/similar-turns.js";
import { loadChats } from "../../../store/archive/load-chats.js";
import type { Scope } from "../../scope/scope.js";
import { Group, tally } from "../../scope/tally.js";
import { EVERYTHING } from "../../scope/target.js";
import type { EstimateQuestion } from "./result.js";
import { type Comparable, type Estimate, knownEstimate, unknownEstimate } from "./result.js";

/** The chats whose first prompts are compared, and the share of them that counts as alike. In replay this takes 5% off the loss. */
const CHATS_TO_COMPARE = 300;
const ALIKE_SHARE = 1 / 3;

const NOUNS = { chat: "chat", pr: "pull request" };

/** How long a whole task takes: plain quantiles of the active time of past chats, or of past pull requests. */
export async function estimateWholeTask(
  scope: Scope,
  unit: "chat" | "pr",
  question: EstimateQuestion,
  project: Project | undefined,
): Promise<Estimate> {
  const { target, history, nowMs, caps } = scope;
  const [{ groups }, noun] = [await tally({ ...scope, target: EVERYTHING }, unit, () => new Group()), NOUNS[unit]];
  const ownId = target.is === "chat" ? target.chat.id : undefined;
  const elapsedMs = question.elapsedMs ?? 1000 * (groups.find(({ key }) => key === ownId)?.active_s ?? 0);
  const chats = new Map(history.chats.map((chat) => [chat.id, chat]));
  const past = groups
    .flatMap(({ key, first, last, finished_turns, active_s, ...group }): Comparable[] => {
      // One in its current sitting is not over, and would pull the figures down.
      const isOver = last !== null && nowMs - Date.parse(last) > caps.sessionGapMs;
      if (!key || !first || !isOver || key === ownId || active_s * 1000 <= elapsedMs) return [];
      const [chat, times] = [chats.get(key), { started_at: first, duration_s: active_s }];
      if (unit === "pr")
        return [
          { chat: key.slice(key.lastIndexOf("#")), project: group.project ?? "", title: group.title ?? null, ...times },
        ];
      return chat && finished_turns > 0 ? [{ chat: key, project: chat.project.name, title: chat.title, ...times }] : [];
    })
    .sort((a, b) => Date.parse(b.started_at) - Date.parse(a.started_at));

  const own = past.filter((one) => one.project === project?.name);
  const pool = own.length >= FEWEST_TURNS ? own : past;
  const { prompt } = question;
  const usesPrompt = prompt !== undefined && unit === "chat" && pool.length > FEWEST_TURNS && history.config.storeWords;
  const sample = usesPrompt ? await mostAlike(scope, prompt, pool) : pool;
  const longer = elapsedMs > 0 ? ` that ran over ${format(elapsedMs)}` : "";
  const window = computeQuantiles(sample.map(({ duration_s }) => duration_s * 1000 - elapsedMs));
  if (!window || sample.length < FEWEST_TURNS) return unknownEstimate(unit, sample.length, `finished ${noun}`, longer);
  const alike = usesPrompt
    ? ", those that began most like this"
    : prompt === undefined
      ? ""
      : "; the prompt is not used";
  return {
    ...knownEstimate(unit, window, elapsedMs, sample.length),
    basis: `the active time of ${count(sample.length, noun)} in ${pool === own ? project?.name : "all projects"}${longer}${alike}`,
    comparables: sample.slice(0, 3),
  };
}

async function mostAlike({ store, nowMs }: Scope, prompt: string, pool: readonly Comparable[]): Promise<Comparable[]> {
  const recent = new Map(pool.slice(0, CHATS_TO_COMPARE).map((chat) => [chat.chat, chat]));
  const openings = [];
  for await (const chat of loadChats(store.db, [...recent.keys()])) {
    openings.push(...listPastTurns({ ...chat, turns: chat.turns.slice(0, 1) }).pastTurns);
  }
  return sortBySimilarity({ startedAtMs: nowMs, opening: { features: extractPromptFeatures(prompt) } }, openings)
    .slice(0, Math.max(FEWEST_TURNS, Math.ceil(recent.size * ALIKE_SHARE)))
    .flatMap(({ chat }) => recent.get(chat) ?? []);
}
