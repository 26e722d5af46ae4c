import { dirname, join } from "node:path";
import { fields, list, parseFields } from "../../core/fields.js";
import type { JsonFile } from "../../platform/editing/json-file.js";
import { Failure } from "../../platform/errors.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import { checkPrograms, setUpOneFile } from "../setup/hook-settings.js";
import type { UndoableEdits } from "../setup/journal.js";
import { buildHarmlessHook, type Launcher, type Programs, withInstalledNode } from "../setup/launcher.js";
import { findOwnCommand, removeOwnCommand, replaceOwnCommand } from "../setup/own-command.js";
import { editOwnFile } from "../setup/own-file.js";
import { copilotHome } from "./home.js";

/**
 * Under Claude Code's names, they come with its payload. None runs before a call, where a hook that fails denies it.
 * The transcript itself tells of calls and of permission prompts.
 */
const EVENTS = ["UserPromptSubmit", "Stop", "SessionEnd"];
const SHELLS = ["bash", "powershell"];
const VERSION = 1;
const TIMEOUT_S = 5;
const NO_HOOKS = `${JSON.stringify({ version: VERSION, hooks: {} }, null, 2)}\n`;

type OwnLine = Programs & {
  readonly handler: readonly ["hooks", string, number];
  readonly shell: string;
  readonly line: string;
};

export default setUpOneFile(
  { source: "copilot-cli", home: copilotHome, file: join("hooks", "nem.json") },
  {
    edit(path, setup) {
      const { journal, launcher, undo } = setup;
      editOwnFile(setup, path, { folders: [dirname(path)], emptyText: NO_HOOKS }, (before) => {
        if (undo && !before?.includes("nem.cjs")) return before;
        if (!undo && before !== null && parseFields(before).version !== VERSION)
          throw new Failure("it is another file of the same name");
        const after = journal.editJson(path, before, (file, places) =>
          undo ? removeHooks(file, places) : installHooks(file, places, launcher),
        );
        return after !== null && /^\s*\{\s*"version":\s*1\s*\}\s*$/.test(after) ? null : after;
      });
      return [];
    },
    check: (path) => checkPrograms(findOwnLines(parseFields(readTextOrEmpty(path)).hooks), "copilot-cli"),
  },
);

/** The last first, so that removing one moves no other. The user may have added handlers of their own to the file. */
function findOwnLines(hooks: unknown): OwnLine[] {
  const lines = Object.entries(fields(hooks)).flatMap(([event, handlers]) =>
    list(handlers).flatMap((handler, index) =>
      SHELLS.flatMap((shell): OwnLine[] => {
        const line = fields(handler)[shell];
        const own = findOwnCommand(line, "hook");
        return own ? [{ ...own, handler: ["hooks", event, index], shell, line: String(line) }] : [];
      }),
    ),
  );
  return lines.reverse();
}

function installHooks(file: JsonFile, places: UndoableEdits, launcher: Launcher): void {
  const shell = launcher.isWindows ? "powershell" : "bash";
  const own = findOwnLines(file.get(["hooks"])).filter((one) => one.shell === shell);
  const command = buildHarmlessHook(withInstalledNode(launcher, own[0]), "copilot-cli");
  file.set(["version"], VERSION);
  for (const { handler, line } of own) file.set([...handler, shell], replaceOwnCommand(line, "hook", command));
  for (const event of EVENTS.filter((name) => !own.some(({ handler }) => handler[1] === name))) {
    const handler = { type: "command", [shell]: command, timeoutSec: TIMEOUT_S };
    places.add(["hooks", event, list(file.get(["hooks", event])).length], handler);
  }
}

function removeHooks(file: JsonFile, places: UndoableEdits): void {
  for (const { handler, shell, line } of findOwnLines(file.get(["hooks"]))) {
    file.set([...handler, shell], removeOwnCommand(line, "hook") || undefined);
    if (SHELLS.every((name) => file.get([...handler, name]) === undefined)) places.remove([...handler]);
  }
}
