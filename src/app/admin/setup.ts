/** `nem setup`: plans the changes to each agent's settings that install nem's hooks, or that take them out again. */

import { fileURLToPath } from "node:url";
import { MINUTE_MS } from "../../core/time/durations.js";
import { ChangePlan } from "../../platform/editing/change-plan.js";
import type { FileChange } from "../../platform/editing/file-transaction.js";
import { JsonFile, NO_SETTINGS } from "../../platform/editing/json-file.js";
import { Failure, UsageError } from "../../platform/errors.js";
import { findLastingNode, findReleaseFolder, isInPackageCache } from "../../platform/files/lasting-paths.js";
import { SOURCES } from "../../sources/index.js";
import { Journal } from "../../sources/setup/journal.js";
import type { Launcher } from "../../sources/setup/launcher.js";
import { mentionsOwnCommand } from "../../sources/setup/own-command.js";
import { type AgentSetup, listChangedParts, type SetupPart } from "../../sources/setup/setup.js";
import { writeSetting } from "../config/edit.js";
import { configPath, parseConfig, salvageConfig } from "../config/file.js";
import type { Host } from "../host.js";
import { stopFollower } from "../live/follower-process.js";
import { listDestinations } from "../notify/destinations.js";
import { readDurationOption } from "../scope/options.js";
import { defineUseCase } from "../use-case.js";

export type ChangedFile = {
  /** The label of the agent whose file it is, or null for nem's own config. */
  readonly agent: string | null;
  readonly path: string;
  readonly fate: "new" | "changed" | "removed";
  readonly parts: readonly SetupPart[];
};

export type SetupPlan = {
  readonly plan: ChangePlan;
  /** A summary of the plan's changes, one for each file. */
  readonly files: readonly ChangedFile[];
  /** Whether the hooks that are installed will leave a follower running. */
  readonly startsFollower: boolean;
  /** Whether hooks are installed, and the config names no place for their notices. */
  readonly lacksNoticePlace: boolean;
  /** What the user must still do. */
  readonly notes: readonly string[];
  /** The change to setup's own journal. It is applied with the plan, and is not shown to the user. */
  readonly unshown: readonly FileChange[];
  /** To be called once the files are as planned. */
  finish(): void;
};

const SWITCHES = ["tell_time", "ask_guess"] as const;

type Switch = (typeof SWITCHES)[number];

export const planSetup = defineUseCase({
  name: "setup",
  summary: "Install the hooks, status line, MCP server and skill",
  options: {
    undo: { flag: true, describe: "Remove what setup added" },
    "wait-ceiling": { describe: "How long `claude -p` waits for background work; 0 is no limit" },
    live: { flag: true, describe: "With --no-live, only the ceiling is set" },
    "tell-time": { flag: true, describe: "With each prompt, tell the agent the time" },
    "ask-guess": { flag: true, describe: "The same, and ask for its guess of the turn's length" },
  },
  async run(
    host,
    { undo = false, live = true, "wait-ceiling": ceiling, "tell-time": tell_time, "ask-guess": ask_guess },
  ): Promise<SetupPlan> {
    const ceilingMs = readWaitCeilingOption(ceiling);
    if (undo && (ceilingMs !== undefined || !live || tell_time || ask_guess))
      throw new UsageError("--undo takes back everything, and takes no other choice");
    const launcher = buildLauncher(host);
    const plan = new ChangePlan();
    const journal = new Journal(host.dataFolder);
    const agents = await loadAgents();
    const labelsByPath = new Map<string, string>();
    const notes = agents.map(({ label, agent }) => {
      const own = agent.plan({ environment: host, launcher, plan, journal, undo, live, ceilingMs });
      for (const { path } of plan.changes) if (!labelsByPath.has(path)) labelsByPath.set(path, label);
      return own;
    });
    if (!undo && notes.every((own) => own === null)) {
      const homes = agents.map(({ agent }) => agent.home(host)).join(", ");
      throw new Failure(`found no agent to set up: none of ${homes} exists. Start one once.`);
    }
    planSwitches(plan, host, undo ? { tell_time: false, ask_guess: false } : { tell_time, ask_guess });
    let closingNotes: string[] = [];
    if (undo) closingNotes = listLeftoverNotes(plan);
    else if (live) closingNotes = listPathNotes(launcher, plan);
    const { config } = salvageConfig(host.dataFolder, host.home);
    const installsHooks = live && !undo;
    return {
      plan,
      files: plan.changes.map((change) => summariseChange(change, labelsByPath.get(change.path) ?? null)),
      startsFollower: installsHooks && config.background,
      lacksNoticePlace: installsHooks && listDestinations(config).length === 0,
      notes: [...new Set(notes.flatMap((own) => own ?? [])), ...closingNotes],
      unshown: undo ? [] : [journal.toChange()],
      finish() {
        plan.tidy();
        if (!undo) return;
        journal.forget([...plan.outcomes.keys()]);
        stopFollower(host.dataFolder);
      },
    };
  },
});

async function loadAgents(): Promise<{ label: string; agent: AgentSetup }[]> {
  const agents = [];
  for (const { label, setup } of SOURCES) {
    if (setup) agents.push({ label, agent: (await setup()).default });
  }
  return agents;
}

function summariseChange(change: FileChange, agent: string | null): ChangedFile {
  const parts = agent === null ? [] : listChangedParts(change);
  return { agent, path: change.path, fate: classifyChange(change), parts };
}

function classifyChange({ before, after }: FileChange): ChangedFile["fate"] {
  if (before === null) return "new";
  return after === null ? "removed" : "changed";
}

/**
 * Writes `--tell-time` and `--ask-guess` to nem's config. They are not passed as flags of the hook's command, since
 * Codex stops trusting a hook whose command changes.
 */
function planSwitches(
  plan: ChangePlan,
  { dataFolder, home }: Host,
  switches: Readonly<Record<Switch, boolean | undefined>>,
): void {
  const given = SWITCHES.filter((key) => switches[key] !== undefined);
  if (given.length === 0) return;
  const edit = (before: string | null): string | null => {
    const { values } = parseConfig(before ?? "", home, given);
    if (!given.some((key) => switches[key] || values.has(key))) return before;
    const file = JsonFile.openOrBegin(before);
    // Off is the default, so a switch that is turned off is removed, and a config that is left empty is deleted.
    for (const key of given) writeSetting(file, key, switches[key] || undefined);
    return /^\{\s*\}\s*$/.test(file.text) ? null : file.text;
  };
  plan.edit(configPath(dataFolder), edit, { isPrivate: true, emptyText: NO_SETTINGS });
}

/** The files of an agent that `nem setup` would change. */
export function listOutdatedFiles(host: Host, agent: AgentSetup): string[] {
  const launcher = buildLauncher(host);
  const plan = new ChangePlan();
  const journal = new Journal(host.dataFolder);
  agent.plan({ environment: host, launcher, plan, journal, undo: false, live: true, ceilingMs: undefined });
  return plan.changes.map(({ path }) => path);
}

function buildLauncher({ variables, programUrl, dataFolder }: Host): Launcher {
  return {
    node: findLastingNode(process.execPath, variables.PATH ?? ""),
    program: fileURLToPath(new URL("nem.cjs", programUrl)),
    nemHome: variables.NEM_HOME && dataFolder,
    isWindows: process.platform === "win32",
  };
}

/**
 * Notes on what an undo cannot remove: nem's command inside one of the user's own, and the hooks that a running agent
 * has loaded.
 */
function listLeftoverNotes(plan: ChangePlan): string[] {
  const notes: string[] = [];
  for (const [path, text] of plan.outcomes) {
    if (mentionsOwnCommand(text ?? ""))
      notes.push(`${path} still names nem inside a command of your own. Take it out by hand.`);
  }
  if (plan.changes.length > 0) notes.push("An agent that is open may keep nem's hooks until you restart it.");
  return notes;
}

/** Warns if the hooks will name a path of Node or nem that may disappear. */
function listPathNotes({ node, program }: Launcher, plan: ChangePlan): string[] {
  if (isInPackageCache(program)) {
    return [
      "This nem runs from the cache of npx or its like, and the hooks will stop when that is cleared. " +
        "For a set-up that lasts, install nem as its README says, and then run `nem setup` again.",
    ];
  }
  const release = findReleaseFolder(node) ?? findReleaseFolder(program);
  return release && plan.changes.length > 0
    ? [`The hooks need ${release}. If an upgrade removes it, run \`nem setup\` again.`]
    : [];
}

/**
 * Reads `--wait-ceiling`. A number with no unit is milliseconds, as in Claude Code's own variable. If that comes to
 * less than a minute, the user probably meant another unit, so the unit must be given.
 */
function readWaitCeilingOption(typed: string | undefined): number | undefined {
  const bareMs = /^\d{1,12}$/.test(typed ?? "") ? Number(typed) : 0;
  return bareMs >= MINUTE_MS ? bareMs : readDurationOption("--wait-ceiling", typed);
}
