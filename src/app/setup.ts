import { fileURLToPath } from "node:url";
import { MINUTE_MS } from "../core/format.js";
import { Failure, UsageError } from "../platform/errors.js";
import { Plan } from "../platform/file-changes.js";
import type { Change } from "../platform/file-transaction.js";
import { JsonFile, NO_SETTINGS } from "../platform/json-file.js";
import { isInPackageCache, lastingNode, releaseFolderOf } from "../platform/lasting-paths.js";
import { SOURCES } from "../sources/index.js";
import { Journal } from "../sources/setup/journal.js";
import type { Launcher } from "../sources/setup/launcher.js";
import { mentionsOwnCommand } from "../sources/setup/own-command.js";
import type { AgentSetup } from "../sources/setup/setup.js";
import { configPath } from "./config-file.js";
import type { Host } from "./host.js";
import { durationOf } from "./scope/options.js";
import { defineUseCase } from "./use-case.js";

export type SetupPlan = {
  readonly plan: Plan;
  /** What the user must still do. */
  readonly notes: readonly string[];
  /** The change of the journal, which is made with the plan's and is not shown. */
  readonly unshown: readonly Change[];
  /** To be called once the files are as planned. */
  finish(): void;
};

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
    const ceilingMs = typedCeilingMs(ceiling);
    if (undo && (ceilingMs !== undefined || !live || tell_time || ask_guess))
      throw new UsageError("--undo takes back everything, and takes no other choice");
    const launcher = launcherOf(host);
    const plan = new Plan();
    const journal = new Journal(host.dataFolder);
    const agents = (await Promise.all(SOURCES.flatMap(({ setup }) => setup?.() ?? []))).map((loaded) => loaded.default);
    const notes = agents.map((agent) =>
      agent.plan({ environment: host, launcher, plan, journal, undo, live, ceilingMs }),
    );
    if (!undo && notes.every((own) => own === null)) {
      const homes = agents.map((agent) => agent.home(host)).join(", ");
      throw new Failure(`found no agent to set up: none of ${homes} exists. Start one once.`);
    }
    planSwitches(plan, host, undo ? { tell_time: false, ask_guess: false } : { tell_time, ask_guess });
    const closingNotes = undo ? leftoverNotes(plan) : live ? pathNotes(launcher, plan) : [];
    return {
      plan,
      notes: [...new Set(notes.flatMap((own) => own ?? [])), ...closingNotes],
      unshown: undo ? [] : [journal.toChange()],
      finish() {
        plan.tidy();
        if (undo) journal.forget([...plan.outcomes.keys()]);
      },
    };
  },
});

/** They are settings of nem's, and not flags of the hook, since Codex stops trusting a hook whose command changes. */
function planSwitches(plan: Plan, { dataFolder }: Host, switches: Readonly<Record<string, boolean | undefined>>): void {
  const given = Object.entries(switches).filter(([, isOn]) => isOn !== undefined);
  if (given.length === 0) return;
  const edit = (before: string | null): string | null => {
    if (!given.some(([key, isOn]) => isOn || before?.includes(key))) return before;
    const file = new JsonFile(before?.trim() ? before : NO_SETTINGS);
    for (const [key, isOn] of given) file.set([key], isOn || undefined);
    return /^\{\s*\}\s*$/.test(file.text) ? null : file.text;
  };
  plan.edit(configPath(dataFolder), edit, { isPrivate: true, emptyText: NO_SETTINGS });
}

/** The files of an agent that `nem setup` would change. */
export function outdatedFiles(host: Host, agent: AgentSetup): string[] {
  const launcher = launcherOf(host);
  const plan = new Plan();
  const journal = new Journal(host.dataFolder);
  agent.plan({ environment: host, launcher, plan, journal, undo: false, live: true, ceilingMs: undefined });
  return plan.changes.map(({ path }) => path);
}

function launcherOf({ variables, programUrl, dataFolder }: Host): Launcher {
  return {
    node: lastingNode(process.execPath, variables.PATH ?? ""),
    program: fileURLToPath(new URL("nem.cjs", programUrl)),
    nemHome: variables.NEM_HOME && dataFolder,
    isWindows: process.platform === "win32",
  };
}

/** The files in which undo has left nem's command, since it could not be taken out of the user's. */
function leftoverNotes(plan: Plan): string[] {
  const paths = [...plan.outcomes].flatMap(([path, text]) => (mentionsOwnCommand(text ?? "") ? path : []));
  return paths.map((path) => `${path} still names nem inside a command of your own. Take it out by hand.`);
}

/** What to say of a path that may not last. */
function pathNotes({ node, program }: Launcher, plan: Plan): string[] {
  if (isInPackageCache(program)) {
    return [
      "This nem runs from the cache of npx or its like, and the hooks will stop when that is cleared. " +
        "For a set-up that lasts, run `npm install -g nem-timing`, and then `nem setup` again.",
    ];
  }
  const release = releaseFolderOf(node) ?? releaseFolderOf(program);
  return release && plan.changes.length > 0
    ? [`The hooks need ${release}. If an upgrade removes it, run \`nem setup\` again.`]
    : [];
}

/** A bare number is milliseconds, as in the variable itself. A small one was hardly meant so, and needs a unit. */
function typedCeilingMs(typed: string | undefined): number | undefined {
  const bareMs = /^\d{1,12}$/.test(typed ?? "") ? Number(typed) : 0;
  return bareMs >= MINUTE_MS ? bareMs : durationOf("--wait-ceiling", typed);
}
