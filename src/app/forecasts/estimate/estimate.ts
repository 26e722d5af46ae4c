import { rewindChat } from "../../../core/chat.js";
import { count } from "../../../core/numbers.js";
import { extractPromptFeatures } from "../../../core/privacy/text-features.js";
import type { Project } from "../../../core/projects.js";
import { listMishaps } from "../../../core/status/state.js";
import { formatTurn } from "../../../core/time/durations.js";
import { iso, seconds } from "../../../core/time/figures.js";
import { ALL_TIME, contains } from "../../../core/time/range.js";
import { PHASES, type Phase } from "../../../core/turns/phases.js";
import { combineInSequence, Distribution } from "../../../forecast/distribution.js";
import type { ForecastInput } from "../../../forecast/features.js";
import { type Forecaster, findGuessAt } from "../../../forecast/forecaster.js";
import { listPastTurns, type PastTurn, pastTurnLengthMs, type TurnContext } from "../../../forecast/past-turn.js";
import { sortBySimilarity } from "../../../forecast/similar-turns.js";
import { UsageError } from "../../../platform/errors.js";
import { listAgentProcesses } from "../../../sources/index.js";
import { loadChat } from "../../../store/archive/load-chats.js";
import { countDownRecord } from "../../eta-record.js";
import { type BoardRow, forecastFirstNeed, isBusyRow, loadBoard } from "../../live/board.js";
import { type ChatProgress, computeProgress } from "../../live/chat-status.js";
import { listLatestWrites, readChatRecord } from "../../live/live-chats.js";
import { GUESS_OPTION, readDurationOption, readGuessOption } from "../../scope/options.js";
import { defineReport } from "../../scope/report.js";
import { isFiltered, listChatIds, listChatsInRange, type Scope } from "../../scope/scope.js";
import { EVERYTHING, findProjectAt } from "../../scope/target.js";
import { loadTurnFinder } from "../../scope/work.js";
import { loadForecasterAt, loadLatestPastTurns, trainForecasterOn } from "../../trained-forecaster.js";
import { citePhaseQuantiles } from "../phase-quantiles.js";
import {
  type Comparable,
  computeChances,
  type Estimate,
  type EstimateQuestion,
  knownEstimate,
  unknownEstimate,
} from "./result.js";
import { estimateWholeTask } from "./whole-task.js";

export const estimateReport = defineReport({
  name: "estimate",
  summary: "Forecast when you will be needed, with the evidence",
  options: {
    prompt: { list: true, describe: "The request to forecast. Several are a queue, forecast as a whole" },
    phase: { choices: PHASES, describe: "The phase that the turn is in" },
    elapsed: { describe: "How long it has run (3m)" },
    ...GUESS_OPTION,
    within: { describe: "Give the chance that you are needed within this (10m)" },
    unit: {
      choices: ["turn", "chat", "pr"],
      describe: "One turn (the default), or a whole chat or pull request in active time",
    },
  },
  async read(scope, { prompt: prompts = [], phase, unit, elapsed, guess, within }) {
    const [prompt, ...queued] = prompts;
    const [elapsedMs, withinMs, guessMs] = [
      readDurationOption("--elapsed", elapsed),
      readDurationOption("--within", within),
      readGuessOption(guess),
    ];
    if ((guessMs || queued.length > 0) && unit && unit !== "turn")
      throw new UsageError(`--guess and a queue of prompts are for turns, and not for --unit ${unit}`);
    if (guessMs && queued.length > 0)
      throw new UsageError("--guess is for one turn, and cannot be combined with several prompts");
    const isBare = withinMs !== undefined && [prompt, phase, unit, elapsed, guess].every((one) => one === undefined);
    const question = { prompt, queued, phase, unit, elapsedMs, withinMs, guessMs };
    const rows = isBare && scope.target.is !== "chat" ? (await loadBoard(scope)).chats : [];
    const found =
      (isBare && estimateRunningChats(rows, withinMs)) ||
      (await estimate(scope, question, findProjectAt(scope.history, scope.host.cwd)));
    const answer = rows.length > 0 ? { ...found, mishaps: listMishaps(rows) } : found;
    if (isBare && answer.about === "turn" && answer.chance !== null)
      return { ...answer, basis: `${answer.basis}; no chat is running, so this is for your next turn` };
    return withinMs === undefined || answer.chance !== null ? answer : withPlainChance(answer, withinMs);
  },
});

/** Where there are only three quantiles to go by. */
function withPlainChance(answer: Estimate, withinMs: number): Estimate {
  const { p10_s, p50_s, p90_s } = answer;
  if (p10_s === null || p50_s === null || p90_s === null) return answer;
  const { chance, within_s } = computeChances(
    Distribution.fromWindow({ p10Ms: p10_s * 1000, p50Ms: p50_s * 1000, p90Ms: p90_s * 1000 }),
    withinMs,
  );
  return { ...answer, chance, within_s };
}

const TURNS_TO_COMPARE = 500;
const COMPARABLES = 3;

/** How long until attention is next needed. `here` is the project to assume where the target names none. */
export async function estimate(scope: Scope, question: EstimateQuestion, here?: Project): Promise<Estimate> {
  const { target, store, nowMs, range } = scope;
  if (target.is === "commits")
    throw new UsageError(`${target.label} is past work: \`nem stats\` tells how long it took`);
  const project =
    target.is === "chat" ? target.chat.project : target.is === "projects" ? [...target.projects][0] : here;
  if (question.unit === "chat" || question.unit === "pr")
    return estimateWholeTask(scope, question.unit, question, project);
  const { guessMs, queued = [] } = question;

  const chat = target.is === "chat" ? await loadChat(store.db, target.chat.id) : null;
  const written = chat ? readChatRecord(await listLatestWrites(store, nowMs), chat.id) : undefined;
  const progress = chat && computeProgress(chat, listAgentProcesses(scope.host).get(chat.id), nowMs, written);
  const asksOfChatAsItIs = [question.prompt, question.phase, question.elapsedMs, guessMs].every(
    (one) => one === undefined,
  );
  const fromRecord = progress && asksOfChatAsItIs && estimateFromRecord(progress, question.withinMs, nowMs);
  if (fromRecord) return fromRecord;
  const running = question.prompt === undefined ? progress?.running : null;
  if (!running && question.phase && !question.elapsedMs && !guessMs && queued.length === 0)
    return estimatePhase(scope, question.phase, project);
  const context: TurnContext = running?.context ?? {
    source: scope.sources.length === 1 ? scope.sources[0] : undefined,
    project: project?.path,
    ...(chat && {
      chat: chat.id,
      source: chat.source,
      project: chat.project,
      chatSoFar: listPastTurns(rewindChat(chat, nowMs)).next,
    }),
    startedAtMs: nowMs - (question.elapsedMs ?? 0),
    opening: question.prompt === undefined ? undefined : openingOf(question.prompt),
  };
  const elapsedMs = question.elapsedMs ?? running?.elapsedMs ?? 0;
  const moment: ForecastInput = { context, elapsedMs, phase: question.phase, guessMs };
  const about = queued.length > 0 ? "queue" : running ? "running-turn" : chat ? "next-turn" : "turn";

  const isLimited = isFiltered(scope) || Number.isFinite(range.startMs) || Number.isFinite(range.endMs);
  const endMs = Math.min(range.endMs, nowMs);
  const everywhere = { ...scope, target: EVERYTHING };
  const forecaster = await (isLimited
    ? trainForecasterOn(store.db, { ...range, endMs }, listChatIds(await listChatsInRange(everywhere)))
    : loadForecasterAt(store.db, nowMs));
  const { turns } = forecaster.statistics;
  const first = forecaster.forecast(moment);
  const later = queued.flatMap((prompt) => {
    const { source, project: path } = context;
    return (
      forecaster.forecast({
        context: { source, project: path, startedAtMs: nowMs, opening: openingOf(prompt) },
        elapsedMs: 0,
      }) ?? []
    );
  });
  const forecast = first && later.length > 0 ? combineInSequence([first, ...later]) : first;
  const which = scope.sources.length > 0 ? ` in ${scope.sources.join(" and ")}` : "";
  const needs_input = progress?.state === "needs-input" && question.prompt === undefined;
  const mishaps = listMishaps(progress ? [progress] : []);
  if (!forecast) return { ...unknownEstimate(about, turns, "finished turn", which), needs_input, mishaps };
  const comparedScope = target.is === "projects" ? scope : everywhere;
  const compared = listChatIds(await listChatsInRange(comparedScope));
  const past = (await loadLatestPastTurns(store.db, endMs, TURNS_TO_COMPARE, compared)).filter(
    (pastTurn) => pastTurnLengthMs(pastTurn) > elapsedMs && contains(range, pastTurn.turn.endedAtMs),
  );
  const guess = findGuessAt(moment);
  const evidence = [
    `${count(turns, "finished turn")} of yours${which}`,
    context.opening && (queued.length > 0 ? `the ${queued.length + 1} prompts` : "the prompt"),
    guess && `the agent's guess of ${formatTurn(guess.leftMs)}`,
    context.chatSoFar && "this chat so far",
    running && "the turn's tool calls",
  ].filter((part) => typeof part === "string");
  return {
    ...knownEstimate(about, forecast.window(), elapsedMs, turns),
    basis: new Intl.ListFormat("en-GB").format(evidence),
    needs_input,
    mishaps,
    silent_s: running && progress?.isSilent ? seconds(nowMs - progress.lastMs) : null,
    ...(queued.length === 0 && trackRecord(forecaster, moment, project, target.is === "everything")),
    guess_s: seconds(guess?.leftMs),
    ...computeChances(forecast, question.withinMs),
    comparables: queued.length > 0 ? [] : await comparablesOf(comparedScope, sortBySimilarity(context, past)),
  };
}

/** The record of what was asked about. Only a question about no project in particular may fall back on that of all. */
function trackRecord(
  forecaster: Forecaster,
  moment: ForecastInput,
  project: Project | undefined,
  isGeneral: boolean,
): Pick<Estimate, "held" | "held_where"> {
  const own = forecaster.coverage(moment);
  const where = findGuessAt(moment) ? "with a guess" : moment.context.project ? `in ${project?.name}` : "for you";
  if (own !== null) return { held: own, held_where: where };
  const general =
    isGeneral && !findGuessAt(moment)
      ? forecaster.coverage({ ...moment, context: { ...moment.context, project: null } })
      : null;
  return { held: general, held_where: general === null ? null : "for you" };
}

function openingOf(prompt: string): TurnContext["opening"] {
  return {
    kind: "prompt",
    features: extractPromptFeatures(prompt),
    command: /^\s*\/[\w:-]+(?:\s|$)/.test(prompt) || undefined,
  };
}

async function comparablesOf(scope: Scope, pastTurns: readonly PastTurn[]): Promise<Comparable[]> {
  const findTurn = await loadTurnFinder({ ...scope, range: ALL_TIME }, new Set(pastTurns.map(({ chat }) => chat)));
  const listed = pastTurns.flatMap((pastTurn) => {
    const found = findTurn(pastTurn);
    if (!found) return [];
    const times = { started_at: iso(pastTurn.startedAtMs), duration_s: seconds(pastTurnLengthMs(pastTurn)) };
    return { chat: found.chat.id, project: found.project.name, title: found.chat.title, ...times };
  });
  return listed.slice(0, COMPARABLES);
}

/** With a phase and nothing else to go by, the answer is the plain quantiles that `stats --by phase` shows. */
async function estimatePhase(scope: Scope, phase: Phase, project: Project | undefined): Promise<Estimate> {
  const cited = await citePhaseQuantiles({ ...scope, target: EVERYTHING }, project, phase);
  if (typeof cited === "number") return unknownEstimate("phase", cited, "finished turn");
  const window = { p10Ms: cited.p10_s * 1000, p50Ms: cited.p50_s * 1000, p90Ms: cited.p90_s * 1000 };
  const which = cited.scope.endsWith("phase")
    ? `, from entering ${phase}`
    : `, in any phase (too few reached ${phase})`;
  const basis = `${count(cited.count, "finished turn")} in ${cited.project ?? "all projects"}${which}`;
  return { ...knownEstimate("phase", window, 0, cited.count), basis };
}

/** Stay or go: the time until the first of the target's running chats needs the person. Undefined if none is running. */
export function estimateRunningChats(chats: readonly BoardRow[], withinMs: number): Estimate | undefined {
  const busy = chats.filter(isBusyRow).length;
  const forecast = forecastFirstNeed(chats);
  if (busy === 0) return undefined;
  if (!forecast)
    return { ...unknownEstimate("running-chats", 0, ""), needed: 0, basis: "running chats do not all have a window" };
  const waiting =
    chats.length > busy ? `; ${count(chats.length - busy, "other needs", "others need")} you already` : "";
  return {
    ...knownEstimate("running-chats", forecast.window(), 0, busy),
    ...computeChances(forecast, withinMs),
    basis: `the windows of ${count(busy, "running chat")}${waiting}`,
  };
}

/** The window of a chat's written record, taken at its word as on the board. Undefined if no such window is in force. */
export function estimateFromRecord(
  { written, running }: ChatProgress,
  withinMs: number | undefined,
  nowMs: number,
): Estimate | undefined {
  if (!written || written.isGuess) return undefined;
  const { min_s, max_s, basis, cited } = countDownRecord(written.record, nowMs);
  if (min_s === null || max_s === null) return undefined;
  // The cited quantiles count down together. A declared window has no median, so its middle stands for one.
  const passed_s = seconds(Math.max(0, nowMs - Date.parse(written.record.written_at)));
  const typical_s = cited ? Math.max(min_s, cited.p50_s - passed_s) : (min_s + max_s) / 2;
  const window = { p10Ms: min_s * 1000, p50Ms: typical_s * 1000, p90Ms: max_s * 1000 };
  return {
    ...knownEstimate("running-turn", window, running?.elapsedMs ?? 0, cited?.count ?? 0),
    ...computeChances(Distribution.fromWindow(window), withinMs),
    basis: `the ${basis} window in the chat's ETA record${cited ? "" : ", with its middle taken as typical"}`,
  };
}
