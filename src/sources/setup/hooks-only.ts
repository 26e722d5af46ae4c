/** The set-up of an agent that gets hooks and nothing else: among its settings, or in a file of nem's own. */

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Environment } from "../../platform/environment.js";
import { Failure } from "../../platform/errors.js";
import type { JsonFile } from "../../platform/json-file.js";
import { sideText } from "../../platform/side-file.js";
import {
  checkHooks,
  type Handler,
  type HookSpec,
  healthOf,
  installedPrograms,
  installHooks,
  removeHooks,
  settingsAt,
} from "./hook-settings.js";
import { harmlessHook, type Launcher, type Programs, withInstalledNode } from "./launcher.js";
import { requireStrictJson } from "./loadable.js";
import type { AgentSetup, Setup } from "./setup.js";

type Agent = { readonly source: string; readonly home: AgentSetup["home"]; readonly file: string };

const TIMEOUT_MS = 5000;

export type Settings = {
  readonly hooks: readonly HookSpec[];
  /** The setting with which a user turns all hooks off. */
  readonly offSwitch: { readonly place: readonly string[]; readonly value: boolean };
  readonly onWindows?: Partial<Handler>;
};

/** For settings that nest hooks as Claude Code's do, with time limits in milliseconds, and may hold comments. */
export function hooksInSettings(agent: Agent, { hooks, offSwitch, onWindows }: Settings): AgentSetup {
  const requireLoadable = (file: JsonFile): void => requireStrictJson(file, agent.source, { allowComments: true });
  const switchedOff = (path: string, file: JsonFile): string[] =>
    file.get([...offSwitch.place]) === offSwitch.value
      ? [`${path} sets "${offSwitch.place.join(".")}" to ${offSwitch.value}, so ${agent.source} runs no hooks.`]
      : [];
  return setupOf(agent, {
    edit(path, { launcher, plan, journal, undo }) {
      const warnings: string[] = [];
      plan.edit(path, (before) =>
        journal.editJson(path, before, (file, places) => {
          if (undo) return removeHooks(file, places);
          requireLoadable(file);
          const command = harmlessHook(withInstalledNode(launcher, installedPrograms(path)), agent.source);
          installHooks(file, places, hooks, { command, timeout: TIMEOUT_MS, ...(launcher.isWindows && onWindows) });
          warnings.push(...switchedOff(path, file));
        }),
      );
      return warnings;
    },
    check(path) {
      const { installed, warnings } = checkHooks(path, agent.source, requireLoadable);
      return { installed, warnings: [...warnings, ...(installed ? switchedOff(path, settingsAt(path)) : [])] };
    },
  });
}

export type OwnFile = {
  write(launcher: Launcher): string;
  /** What such a text runs. Undefined if nem did not write it. */
  programsIn(text: string): Programs | undefined;
};

export function hooksInOwnFile(agent: Agent, { write, programsIn }: OwnFile): AgentSetup {
  return setupOf(agent, {
    edit(path, { launcher, plan, undo }) {
      const edit = (before: string | null): string | null => {
        const installed = programsIn(before ?? "");
        if (undo) return installed ? null : before;
        if (before !== null && !installed) throw new Failure("it is another file of the same name");
        return write(withInstalledNode(launcher, installed));
      };
      plan.edit(path, edit, { ownFolders: [dirname(path)] });
      return [];
    },
    check: (path) => healthOf([programsIn(sideText(path)) ?? []].flat(), agent.source),
  });
}

/** `edit` gives what the user should be told. */
type FileSetup = { edit(path: string, setup: Setup): string[]; check(path: string): ReturnType<AgentSetup["check"]> };

function setupOf({ home, file }: Agent, { edit, check }: FileSetup): AgentSetup {
  const pathOf = (environment: Environment): string => join(home(environment), file);
  return {
    home,
    files: (environment) => [pathOf(environment)],
    plan(setup) {
      if (!setup.live || !existsSync(home(setup.environment))) return null;
      return edit(pathOf(setup.environment), setup);
    },
    check: (environment) => check(pathOf(environment)),
  };
}
