import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { fields, list, text } from "../../core/fields.js";
import { JsonFile } from "../../platform/editing/json-file.js";
import { readText } from "../../platform/editing/user-file.js";
import type { Environment } from "../../platform/environment.js";
import { explainError } from "../../platform/errors.js";
import { isInPackageCache } from "../../platform/files/lasting-paths.js";
import type { UndoableEdits } from "./journal.js";
import { buildHarmlessHook, type Programs, withInstalledNode } from "./launcher.js";
import { requireStrictJson } from "./loadable.js";
import { findOwnCommand, mentionsOwnCommand, removeOwnCommand, replaceOwnCommand } from "./own-command.js";
import { type AgentSetup, editJsonSettings, type Setup, type SetupHealth } from "./setup.js";

export type HookSpec = { readonly event: string; readonly matcher?: string; readonly async?: true };

export type Handler = {
  readonly command: string;
  /** In the agent's own unit. */
  readonly timeout?: number;
  readonly shell?: string;
};

export function hooksOn(events: string): HookSpec[] {
  return events.split(" ").map((event) => ({ event }));
}

/** Codex allows no more for some events. */
const TIMEOUT_S = 3;

type OwnHook = Programs & {
  readonly place: readonly ["hooks", string, number, "hooks", number];
  /** Undefined for a program with `args`, which an earlier release wrote on Windows. */
  readonly line: string | undefined;
};

/** nem's handlers, the last first, so that removing one moves no other. */
function ownHooks(file: JsonFile): OwnHook[] {
  const hooks = Object.entries(fields(file.get(["hooks"]))).flatMap(([event, groups]) =>
    list(groups).flatMap((group, at) =>
      list(fields(group).hooks).flatMap((handler, index): OwnHook[] => {
        const { command, args } = fields(handler);
        const own = findOwnCommand(command, "hook", args);
        const line = Array.isArray(args) ? undefined : text(command);
        return own ? [{ ...own, line, place: ["hooks", event, at, "hooks", index] }] : [];
      }),
    ),
  );
  return hooks.reverse();
}

/** New hooks go last, and old ones stay where they are: Codex trusts a hook by its position. */
export function installHooks(
  file: JsonFile,
  places: UndoableEdits,
  specs: readonly HookSpec[],
  { command, timeout = TIMEOUT_S, shell }: Handler,
): void {
  for (const { place, line } of ownHooks(file)) {
    file.set([...place, "command"], line === undefined ? command : replaceOwnCommand(line, "hook", command));
    file.remove([...place, "args"]);
  }
  for (const { event, matcher, async } of specs) {
    if (mentionsOwnCommand(JSON.stringify(list(file.get(["hooks", event]))))) continue;
    const group = { matcher, hooks: [{ type: "command", command, timeout, shell, async }] };
    places.add(["hooks", event, list(file.get(["hooks", event])).length], group);
  }
}

export function removeHooks(file: JsonFile, places: UndoableEdits): void {
  for (const { place, line = "" } of ownHooks(file)) {
    const theirs = removeOwnCommand(line, "hook");
    const isAlone = list(file.get(place.slice(0, -1))).length === 1;
    if (theirs) file.set([...place, "command"], theirs);
    else places.remove(isAlone ? place.slice(0, -2) : [...place]);
  }
}

/** What nem's hooks in a settings file run. Undefined if it has none, or cannot be read. */
export function findInstalledPrograms(path: string): Programs | undefined {
  try {
    return ownHooks(readSettings(path))[0];
  } catch {
    // The edit of the file that follows names the cause.
    return undefined;
  }
}

/** Whether a settings file holds nem's hooks, and whether they can still start. `requireLoadable` throws the cause. */
export function checkHooks(path: string, agent: string, requireLoadable: (file: JsonFile) => void): SetupHealth {
  let hooks: OwnHook[];
  try {
    const file = readSettings(path);
    requireLoadable(file);
    hooks = ownHooks(file);
  } catch (error) {
    return { installed: false, warnings: [`${path}: ${explainError(error)}.`] };
  }
  return checkPrograms(hooks, agent);
}

export function checkPrograms(hooks: readonly Programs[], agent: string): SetupHealth {
  const programs = hooks.flatMap(({ node, program }) => [node, program]).filter(isAbsolute);
  const gone = programs.find((path) => !existsSync(path));
  const cached = programs.find(isInPackageCache);
  const problem = gone
    ? `${gone}, which is gone. Run \`nem setup\` again.`
    : cached &&
      `${cached}, in a cache that may be cleared. Run \`npm install -g nem-timing\`, and \`nem setup\` again.`;
  return { installed: hooks.length > 0, warnings: problem ? [`The ${agent} hooks run ${problem}`] : [] };
}

export function readSettings(path: string): JsonFile {
  const json = readText(path);
  return new JsonFile(json?.trim() ? json : "{}");
}

/** The set-up of an agent that gets hooks and nothing else: among its settings, or in a file of nem's own. */

export type Agent = { readonly source: string; readonly home: AgentSetup["home"]; readonly file: string };

const TIMEOUT_MS = 5000;

export type Settings = {
  readonly hooks: readonly HookSpec[];
  /** The setting with which a user turns all hooks off. */
  readonly offSwitch: { readonly place: readonly string[]; readonly value: boolean };
  readonly onWindows?: Partial<Handler>;
};

/** For settings that nest hooks as Claude Code's do, with time limits in milliseconds, and may hold comments. */
export function setUpHooksInSettings(agent: Agent, { hooks, offSwitch, onWindows }: Settings): AgentSetup {
  const requireLoadable = (file: JsonFile): void => requireStrictJson(file, agent.source, { allowComments: true });
  const switchedOff = (path: string, file: JsonFile): string[] =>
    file.get([...offSwitch.place]) === offSwitch.value
      ? [`${path} sets "${offSwitch.place.join(".")}" to ${offSwitch.value}, so ${agent.source} runs no hooks.`]
      : [];
  return setUpOneFile(agent, {
    edit(path, setup) {
      const { launcher, undo } = setup;
      const warnings: string[] = [];
      editJsonSettings(setup, path, (file, places) => {
        if (undo) return removeHooks(file, places);
        requireLoadable(file);
        const command = buildHarmlessHook(withInstalledNode(launcher, findInstalledPrograms(path)), agent.source);
        installHooks(file, places, hooks, { command, timeout: TIMEOUT_MS, ...(launcher.isWindows && onWindows) });
        warnings.push(...switchedOff(path, file));
      });
      return warnings;
    },
    check(path) {
      const { installed, warnings } = checkHooks(path, agent.source, requireLoadable);
      return { installed, warnings: [...warnings, ...(installed ? switchedOff(path, readSettings(path)) : [])] };
    },
  });
}

/** `edit` gives what the user should be told. */
type FileSetup = { edit(path: string, setup: Setup): string[]; check(path: string): ReturnType<AgentSetup["check"]> };

export function setUpOneFile({ home, file }: Agent, { edit, check }: FileSetup): AgentSetup {
  const pathOf = (environment: Environment): string => join(home(environment), file);
  return {
    home,
    files: (environment) => [pathOf(environment)],
    plan(setup) {
      if (!setup.live || !(setup.undo || existsSync(home(setup.environment)))) return null;
      return edit(pathOf(setup.environment), setup);
    },
    check: (environment) => check(pathOf(environment)),
  };
}
