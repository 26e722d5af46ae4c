import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { fields, list, text } from "../../core/fields.js";
import { explainError } from "../../platform/errors.js";
import { JsonFile } from "../../platform/json-file.js";
import { isInPackageCache } from "../../platform/lasting-paths.js";
import { readText } from "../../platform/user-file.js";
import type { UndoableEdits } from "./journal.js";
import type { Programs } from "./launcher.js";
import { mentionsOwnCommand, findOwnCommand, removeOwnCommand, replaceOwnCommand } from "./own-command.js";
import type { SetupHealth } from "./setup.js";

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
