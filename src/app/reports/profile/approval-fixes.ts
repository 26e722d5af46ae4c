/** Finds the mode or the rules that would have ended a project's waits for approval, or why there are none. */

import { posix } from "node:path";
import { LEAST_SAVING } from "../../../core/causes/causes.js";
import { groupBy } from "../../../core/collections.js";
import type { Call } from "../../../core/events.js";
import { hashBucket } from "../../../core/hash.js";
import { comparablePath, isHomeOrAbove, isWithin, normalisePath } from "../../../core/paths.js";
import { identifyRepositories, type Project } from "../../../core/projects.js";
import { sum } from "../../../core/statistics.js";
import { ALL_TIME } from "../../../core/time/time-range.js";
import { pairCalls } from "../../../core/turns/turn.js";
import { isPlaceless } from "../../../core/worktrees.js";
import { findSource } from "../../../sources/index.js";
import { type CommandRule, isListedName, splitIntoSteps } from "../../../sources/remedies/command-rules.js";
import type { Obstacle, ProjectSettings, RecordedCall } from "../../../sources/remedies/remedies.js";
import { isEditTool } from "../../../sources/tools/calls.js";
import { classifyCommand } from "../../../sources/tools/shell.js";
import { loadChats } from "../../../store/archive/load-chats.js";
import { countCallsByTool, listFailures, listWaitedCalls, type WaitedCall } from "../../../store/queries/advice.js";
import type { Host } from "../../host.js";
import { getProjectByName, type History } from "../../scope/history.js";
import { deriveDetailsAndSelect, NO_FILTERS, type Scope, toSelection } from "../../scope/scope.js";
import type { AdviceFacts, Remedy } from "../../wording.js";
import { rankChats, rankGroups, readAgentSettings, sampleTranscripts } from "./samples.js";

type Approval = Extract<AdviceFacts, { kind: "approval" }>;

/** A call that waited. `recorded` is undefined if its transcript has gone. */
type Wait = WaitedCall & { readonly recorded: RecordedCall | undefined };

/** What is known of one agent's waits in one repository. */
type Inquiry = {
  readonly scope: Scope;
  /** All of the agent's work in the project, whatever the report's range and filters. */
  readonly ever: Scope;
  readonly settings: ProjectSettings;
  readonly folder: string;
  /** The folder in which each chat began. */
  readonly cwds: ReadonlyMap<string, string | null>;
  readonly waits: readonly Wait[];
  readonly aborted: readonly RecordedCall[];
};

export async function findApprovalRemedy(scope: Scope, approval: Approval): Promise<Remedy> {
  const { subject, source, agentLabel } = approval;
  if (subject.type === "tool") return { type: "other-tool" };
  const remedies = (await findSource(source)?.remedies?.())?.default;
  if (!remedies) return { type: "unknown-form", agentLabel };
  const project = getProjectByName(scope.history, approval.project);

  const selection = { ...toSelection(scope), projects: [project.name], sources: [source] };
  // Each wait is capped as it is in the advice's saving, so that a fix never claims to save more than the advice.
  const allCalls = (await listWaitedCalls(scope.store.db, selection))
    .filter(subject.type === "edits" ? isEdit : ({ command }) => command !== null)
    .map((call) => ({ ...call, waitMs: Math.min(call.waitMs, scope.caps.workCapMs) }));
  // An alias can give several repositories one name, and a settings file applies to only one of them.
  const repositories = mapChatsToRepositories(scope.history, project);
  const [longest] = rankGroups(allCalls, ({ chat }) => repositories.get(chat) ?? project.path, getWaitMs);
  const [folder, calls = []] = longest ?? [];
  if (!folder || isPlaceless(folder) || isHomeFolder(folder, scope.host)) return { type: "no-folder" };

  // The sample is small, so it goes first to the chats in which a rule could have helped.
  const chats = rankChats(calls, ({ command, waitMs }) => (command === null || isListedName(command) ? waitMs : 0));
  const sample = await sampleTranscripts(scope.store.db, remedies, "calls", chats);
  const waits = calls.map((call) => ({ ...call, recorded: findRecorded(call, sample.get(call.chat)?.calls ?? []) }));
  const recordedWaits = waits.filter(({ recorded }) => recorded);
  const target = { is: "projects", label: project.name, projects: new Set([project]) } as const;
  const inquiry: Inquiry = {
    scope,
    ever: { ...scope, target, sources: [source], filters: NO_FILTERS, range: ALL_TIME },
    settings: readAgentSettings(scope, remedies, folder),
    folder,
    cwds: new Map(scope.history.chats.map(({ id, cwd }) => [id, cwd])),
    waits: recordedWaits.length > 0 ? recordedWaits : waits,
    aborted: [...sample.values()].flatMap((recorded) => recorded.calls.filter(({ isAborted }) => isAborted)),
  };
  return subject.type === "edits" ? allowEdits(inquiry) : allowCommands(inquiry);
}

/** The path of the repository in which each of a project's chats began, by the chat's id. */
function mapChatsToRepositories({ chats }: History, project: Project): Map<string, string> {
  const own = chats.filter((chat) => chat.project === project);
  const paths = identifyRepositories(new Map(own.map((chat) => [chat.id, { ...chat, project: chat.repository }])));
  return new Map([...paths].filter(([, path]) => !isPlaceless(path)));
}

/**
 * Whether a folder is a home, on this machine or another. A setting there would allow far more than one project:
 * `.codex/` in it is the config of every project, and a mode for edits would cover all of the person's files.
 */
function isHomeFolder(folder: string, { home }: Host): boolean {
  if (comparablePath(folder) === comparablePath(home)) return true;
  return isHomeOrAbove(folder) && /\/(?:home|Users)\/|^\/root$/.test(folder);
}

function isEdit({ tool, command }: Pick<WaitedCall, "tool" | "command">): boolean {
  return command === null && isEditTool(tool);
}

/** Calls that were made together can share their time, and are then told apart by name. */
function findRecorded({ atMs, tool, command }: WaitedCall, calls: readonly RecordedCall[]): RecordedCall | undefined {
  const atOnce = calls.filter((call) => call.atMs === atMs && call.tool === tool);
  if (command === null) return atOnce[0];
  const commands = atOnce.filter(({ line }) => line !== "");
  return commands.find(({ line }) => classifyCommand(line).name === command) ?? commands[0];
}

/**
 * No mode is suggested if the person refused at least this share of all edits in the project. Refusing an edit rejects
 * one change and not editing, and nearly every long history has a few such refusals.
 */
const MOST_REFUSED_EDITS = 0.05;

async function allowEdits(inquiry: Inquiry): Promise<Remedy> {
  const { scope, settings, waits } = inquiry;
  const obstacles = new Map<Wait, Obstacle | undefined>();
  const waitsByChat = groupBy(waits, ({ chat }) => chat);
  for await (const chat of loadChats(scope.store.db, [...waitsByChat.keys()])) {
    for (const wait of waitsByChat.get(chat.id) ?? []) {
      const isOutside = wait.recorded?.paths.some((path) => liesOutside(path, wait, inquiry));
      const edit = { mode: chat.turns[wait.turn]?.opener.mode, call: wait.recorded };
      obstacles.set(wait, isOutside ? "outside" : settings.judgeEdit(edit));
    }
  }
  const spared = waits.filter((wait) => obstacles.get(wait) === undefined);
  if (!isWorthwhile(spared, waits)) return explainObstacles(obstacles);

  const refusedEdits = (await listRefusals(inquiry.ever, isEdit)).filter(({ activity }) => activity === "edit").length;
  const tools = await countCallsByTool(scope.store.db, await deriveDetailsAndSelect(inquiry.ever));
  const edits = sum(tools.filter(({ tool }) => isEditTool(tool)).map(({ calls }) => calls));
  if (refusedEdits >= MOST_REFUSED_EDITS * edits) return { type: "refused-edits", refusedEdits, edits };
  return { type: "setting", setting: settings.allowEdits, ...countWaits(spared, waits), refusedEdits };
}

const MOST_RULES = 6;
/** One wait is an accident, and no reason for a rule. */
const FEWEST_WAITS_FOR_RULE = 2;

async function allowCommands(inquiry: Inquiry): Promise<Remedy> {
  const { waits, settings } = inquiry;
  const obstacles = new Map<Wait, Obstacle>();
  const needs = new Map<Wait, CommandRule[]>();
  for (const wait of waits) {
    const verdict = judgeCommand(wait, inquiry);
    if (typeof verdict === "string") obstacles.set(wait, verdict);
    else needs.set(wait, verdict);
  }

  const programs = new Set([...needs.values()].flat().map(({ name }) => name.split(" ")[0]));
  const refusals = [
    ...(await listRefusals(inquiry.ever, ({ command }) => programs.has(command?.split(" ")[0]))),
    ...inquiry.aborted.map(({ line }) => identifyCommand(line)),
  ];
  for (const [wait, rules] of needs) {
    const refused = rules.find((rule) => refusals.some((refusal) => mayAllow(rule, refusal)));
    if (!refused) continue;
    needs.delete(wait);
    obstacles.set({ ...wait, command: refused.name }, "refused");
  }

  const chosen = choosePrefixes(needs);
  const covered = [...needs].filter(([, rules]) => rules.every(({ prefix }) => chosen.has(prefix)));
  const spared = covered.map(([wait]) => wait);
  if (!isWorthwhile(spared, waits)) return explainObstacles(obstacles);
  const rules = new Map(covered.flatMap(([, needed]) => needed.map((rule) => [rule.prefix, rule])));
  const setting = settings.allowCommands([...chosen].flatMap((prefix) => rules.get(prefix) ?? []));
  return { type: "setting", setting, ...countWaits(spared, waits), refusedEdits: 0 };
}

/** A command as the archive knows it, without its line. */
type StoredCommand = Pick<Call, "name" | "program">;

function identifyCommand(line: string): StoredCommand {
  const { name, program } = classifyCommand(line);
  return { name, program: hashBucket(program) };
}

/**
 * Whether a rule could let this command through. An argument can lengthen a command's name: the rule for `pnpm vitest`
 * is named `pnpm`, and allows `pnpm vitest run`, which is named `pnpm run`. The first two words then decide.
 */
function mayAllow(rule: CommandRule, { name, program }: StoredCommand): boolean {
  if (name === rule.name) return true;
  return name?.startsWith(`${rule.name} `) === true && program === identifyCommand(rule.prefix).program;
}

/** The rules that a call needs in order to run unasked, or why rules would not do. */
function judgeCommand(wait: Wait, inquiry: Inquiry): CommandRule[] | Obstacle {
  const name = wait.command ?? "";
  const unfit = isListedName(name) ? "unmatched" : "unlisted";
  // Without a transcript, the stored name is the best guess at what was typed. A bare `make` may have had any target.
  const steps = splitIntoSteps(wait.recorded?.line ?? (name === "make" ? "" : name));
  if (!steps) return unfit;
  const verdicts = steps.map((step) => inquiry.settings.judgeStep(step, steps));
  if (verdicts.includes("restricted")) return "restricted";
  if (verdicts.includes("unlisted") || verdicts.includes("unmatched")) return unfit;

  const looking = steps.filter(({ words, rule }) => words[0] === "cd" || rule?.onlyReads);
  if (looking.some(({ words }) => words.some((word) => liesOutside(word, wait, inquiry)))) return "outside";
  const rules = verdicts.filter((verdict) => typeof verdict !== "string");
  if (rules.length > 0) return rules;
  return verdicts.includes("allowed") ? "allowed" : unfit;
}

/** The prefixes of the rules to suggest, starting with the rule whose commands waited longest. */
function choosePrefixes(needs: ReadonlyMap<Wait, readonly CommandRule[]>): Set<string> {
  const uses = [...needs].flatMap(([{ waitMs }, rules]) =>
    [...new Set(rules.map(({ prefix }) => prefix))].map((prefix) => ({ prefix, waitMs })),
  );
  const ranked = rankGroups(uses, ({ prefix }) => prefix, getWaitMs).filter(
    ([, own]) => own.length >= FEWEST_WAITS_FOR_RULE,
  );
  return new Set(ranked.slice(0, MOST_RULES).map(([prefix]) => prefix));
}

/** Whether a path is outside both the project and the folder in which the chat began, which may be a worktree. */
function liesOutside(path: string, { chat }: Wait, { folder, cwds }: Inquiry): boolean {
  if (path.startsWith("~")) return true;
  const cwd = normalisePath(cwds.get(chat) ?? folder);
  const plain = normalisePath(path);
  const absolute = posix.normalize(/^(?:[A-Z]:)?\//.test(plain) ? plain : `${cwd}/${plain}`);
  return ![folder, cwd].some((root) => isWithin(comparablePath(absolute), comparablePath(root)));
}

/**
 * The calls that the person refused. They come from the archive and not from the sample, so that none is missed,
 * however old. A refusal is stored as a failure, so only chats with a failed call that `isWanted` are read.
 */
async function listRefusals(
  scope: Scope,
  isWanted: (call: Pick<WaitedCall, "tool" | "command">) => boolean,
): Promise<Call[]> {
  const failures = await listFailures(scope.store.db, await deriveDetailsAndSelect(scope));
  const ids = new Set(failures.filter(isWanted).map(({ chat }) => chat));
  const refused: Call[] = [];
  for await (const chat of loadChats(scope.store.db, [...ids])) {
    // A headless run's calls are denied because nobody is there to ask.
    const calls = chat.turns.filter(({ opener }) => !opener.headless).flatMap(pairCalls);
    refused.push(...calls.filter(({ result }) => result?.denied && !result.sandboxed).map(({ call }) => call));
  }
  return refused;
}

function isWorthwhile(spared: readonly Wait[], waits: readonly Wait[]): boolean {
  return spared.length > 0 && spared.length >= Math.min(LEAST_SAVING.times, waits.length / 2);
}

function countWaits(
  spared: readonly Wait[],
  waits: readonly Wait[],
): { spared: number; sparedMs: number; checked: number; hasTranscripts: boolean } {
  const hasTranscripts = waits.some(({ recorded }) => recorded);
  return { spared: spared.length, sparedMs: sum(spared.map(getWaitMs)), checked: waits.length, hasTranscripts };
}

const MOST_NAMED_COMMANDS = 3;

/** The obstacle behind the most waiting time, with the commands that waited longest because of it. */
function explainObstacles(byWait: ReadonlyMap<Wait, Obstacle | undefined>): Remedy {
  const blocked = [...byWait].flatMap(([wait, obstacle]) => (obstacle ? [{ ...wait, obstacle }] : []));
  const [largest] = rankGroups(blocked, ({ obstacle }) => obstacle, getWaitMs);
  if (!largest) return { type: "scattered" };
  const [obstacle, waits] = largest;
  const names = rankGroups(waits, ({ command }) => command, getWaitMs).flatMap(([command]) => command ?? []);
  return { type: "obstacle", obstacle, commands: names.slice(0, MOST_NAMED_COMMANDS) };
}

function getWaitMs({ waitMs }: Pick<Wait, "waitMs">): number {
  return waitMs;
}
