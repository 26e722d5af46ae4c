/** Sets up Copilot CLI, which loads each file in its `hooks` folder. nem writes one of its own there. */

import { dirname, join } from "node:path";
import { fields, list, parseFields } from "../../core/fields.js";
import type { JsonFile } from "../../platform/editing/json-file.js";
import { Failure } from "../../platform/errors.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import { checkPrograms, setUpOneFile } from "../setup/hook-settings.js";
import type { UndoableEdits } from "../setup/journal.js";
import { buildNeverFailingHook, type Launcher, type Programs, withInstalledNode } from "../setup/launcher.js";
import { findOwnCommand, removeOwnCommand, replaceOwnCommand } from "../setup/own-command.js";
import { editOwnFile } from "../setup/own-file.js";
import type { Setup } from "../setup/setup.js";
import { copilotHome } from "./home.js";

/**
 * Copilot CLI sends Claude Code's payload to hooks that have Claude Code's event names. nem has no hook before a call,
 * since a failure there would deny the call. The transcript itself shows calls and permission prompts.
 */
const EVENTS = ["UserPromptSubmit", "Stop", "SessionEnd"];
/** A handler has a separate command line for each shell, keyed by the shell's name. */
const SHELLS = ["bash", "powershell"];
const FILE_VERSION = 1;
const TIMEOUT_S = 5;
const NO_HOOKS = `${JSON.stringify({ version: FILE_VERSION, hooks: {} }, null, 2)}\n`;
/** What is left of the file after an undo, unless the user has added handlers of their own. */
const ONLY_VERSION = /^\s*\{\s*"version":\s*1\s*\}\s*$/;

/** A command line in the file that runs nem. */
type OwnLine = Programs & {
  readonly event: string;
  /** The handler's place among those of the event. */
  readonly index: number;
  readonly shell: string;
  readonly line: string;
};

export default setUpOneFile(
  { source: "copilot-cli", home: copilotHome, file: join("hooks", "nem.json") },
  {
    edit(path, setup) {
      const options = { folders: [dirname(path)], emptyText: NO_HOOKS };
      editOwnFile(setup, path, options, (before) => editHooksFile(setup, path, before));
      return [];
    },
    check(path) {
      const { hooks } = parseFields(readTextOrEmpty(path));
      return checkPrograms(listOwnLines(hooks), "copilot-cli");
    },
  },
);

/** Returns the file's new text, or null if the file is to go. */
function editHooksFile({ journal, launcher, undo }: Setup, path: string, before: string | null): string | null {
  if (undo && !before?.includes("nem.cjs")) return before;
  if (!undo && before !== null && parseFields(before).version !== FILE_VERSION) {
    throw new Failure("it is another file of the same name");
  }
  const after = journal.editJson(path, before, (file, edits) => {
    if (undo) removeHooks(file, edits);
    else installHooks(file, edits, launcher);
  });
  return after !== null && ONLY_VERSION.test(after) ? null : after;
}

function installHooks(file: JsonFile, edits: UndoableEdits, launcher: Launcher): void {
  const shell = launcher.isWindows ? "powershell" : "bash";
  const ownLines = listOwnLines(file.get(["hooks"])).filter((own) => own.shell === shell);
  const command = buildNeverFailingHook(withInstalledNode(launcher, ownLines[0]), "copilot-cli");
  file.set(["version"], FILE_VERSION);
  for (const { event, index, line } of ownLines) {
    file.set(["hooks", event, index, shell], replaceOwnCommand(line, "hook", command));
  }
  for (const event of EVENTS) {
    if (ownLines.some((own) => own.event === event)) continue;
    const handlers = list(file.get(["hooks", event]));
    edits.add(["hooks", event, handlers.length], { type: "command", [shell]: command, timeoutSec: TIMEOUT_S });
  }
}

function removeHooks(file: JsonFile, edits: UndoableEdits): void {
  for (const { event, index, shell, line } of listOwnLines(file.get(["hooks"]))) {
    const handler = ["hooks", event, index];
    const usersCommand = removeOwnCommand(line, "hook");
    file.set([...handler, shell], usersCommand === "" ? undefined : usersCommand);
    const hasCommandLeft = SHELLS.some((name) => file.get([...handler, name]) !== undefined);
    if (!hasCommandLeft) edits.remove(handler);
  }
}

/**
 * nem's command lines in the file, the last first, so that removing one does not shift the indexes of the rest. The
 * user may have added other handlers to the file.
 */
function listOwnLines(hooks: unknown): OwnLine[] {
  const lines: OwnLine[] = [];
  for (const [event, handlers] of Object.entries(fields(hooks))) {
    for (const [index, handler] of list(handlers).entries()) {
      for (const shell of SHELLS) {
        const line = fields(handler)[shell];
        const own = findOwnCommand(line, "hook");
        if (own) lines.push({ ...own, event, index, shell, line: String(line) });
      }
    }
  }
  return lines.reverse();
}
