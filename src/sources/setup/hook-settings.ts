import { fields, list } from "../../core/fields.js";
import type { JsonFile } from "../../platform/json-file.js";
import type { FileJournal } from "./journal.js";
import { isOwn, type Launcher, shellCommand } from "./launcher.js";

export type HookSpec = { readonly event: string; readonly matcher?: string; readonly async?: true };

const on = (events: string): HookSpec[] => events.split(" ").map((event) => ({ event }));

export const CLAUDE_HOOKS: readonly HookSpec[] = [
  ...on("SessionStart UserPromptSubmit PermissionRequest Notification SubagentStop Stop StopFailure SessionEnd"),
  { event: "PreToolUse", matcher: "AskUserQuestion|ExitPlanMode" },
  // It fires for every call, so the agent does not wait for it.
  { event: "PostToolUse", async: true },
];

export const CODEX_HOOKS = on("SessionStart UserPromptSubmit PermissionRequest PostToolUse Stop Interrupt SessionEnd");

/** Codex allows no more for some events. */
const TIMEOUT_S = 3;

type Place = readonly ["hooks", string, number, "hooks", number];

/** Where nem's handlers stand, the last first, so that removing one moves no other. */
export function ownHooks(file: JsonFile): Place[] {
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
