import { existsSync } from "node:fs";
import { fields, list, text } from "../../core/fields.js";
import { Failure } from "../../platform/errors.js";
import { readText } from "../../platform/file-changes.js";
import { JsonFile } from "../../platform/json-file.js";

import type { FileJournal } from "./journal.js";
import { isOwn, type Launcher, programsIn, shellCommand } from "./launcher.js";
import type { SetupHealth } from "./setup.js";

export type HookSpec = { readonly event: string; readonly matcher?: string; readonly async?: true };

export function hooksOn(events: string): HookSpec[] {
  return events.split(" ").map((event) => ({ event }));
}

/** Codex allows no more for some events. */
const TIMEOUT_S = 3;

type Place = readonly ["hooks", string, number, "hooks", number];

/** Where nem's handlers stand, the last first, so that removing one moves no other. */
function ownHooks(file: JsonFile): Place[] {
  const places = Object.entries(fields(file.get(["hooks"]))).flatMap(([event, groups]) =>
    list(groups).flatMap((group, at) =>
      list(fields(group).hooks).flatMap((handler, index): Place[] =>
        isOwn(fields(handler).command, "hook") ? [["hooks", event, at, "hooks", index]] : [],
      ),
    ),
  );
  return places.reverse();
}

/** New hooks go last, and old ones stay where they are: Codex trusts a hook by its position. */
export function installHooks(
  file: JsonFile,
  places: FileJournal,
  specs: readonly HookSpec[],
  launcher: Launcher,
): void {
  const command = shellCommand(launcher, "hook");
  const own = ownHooks(file);
  for (const place of own) file.set([...place, "command"], command);
  for (const { event, matcher, async } of specs.filter((spec) => !own.some(([, name]) => name === spec.event))) {
    const group = { matcher, hooks: [{ type: "command", command, timeout: TIMEOUT_S, async }] };
    places.add(["hooks", event, list(file.get(["hooks", event])).length], group);
  }
}

export function removeHooks(file: JsonFile, places: FileJournal): void {
  for (const [root, event, at, key, index] of ownHooks(file)) {
    const isAlone = list(file.get([root, event, at, key])).length === 1;
    places.remove(isAlone ? [root, event, at] : [root, event, at, key, index]);
  }
}

/** Whether a settings file holds nem's hooks, and whether they can still start. */
export function checkHooks(path: string, agent: string): SetupHealth {
  let commands: string[];
  try {
    const file = new JsonFile(readText(path)?.trim() || "{}");
    commands = ownHooks(file).map((place) => text(file.get([...place, "command"])));
  } catch (error) {
    return {
      installed: false,
      warnings: [`${path}: ${error instanceof Failure ? error.message : "it cannot be read"}.`],
    };
  }
  const gone = commands.flatMap(programsIn).find((program) => !existsSync(program));
  return {
    installed: commands.length > 0,
    warnings: gone ? [`The ${agent} hooks run ${gone}, which is gone. Run \`nem setup\` again.`] : [],
  };
}
