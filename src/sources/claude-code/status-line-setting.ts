import { text } from "../../core/fields.js";
import type { JsonFile } from "../../platform/json-file.js";
import type { UndoableEdits } from "../setup/journal.js";
import { type Launcher, buildShellCommand } from "../setup/launcher.js";
import { mentionsOwnCommand, findOwnCommand, removeOwnCommand, replaceOwnCommand } from "../setup/own-command.js";

const REFRESH_S = 5;
const COMMAND = ["statusLine", "command"];
const REFRESH = ["statusLine", "refreshInterval"];

/** The setting holds one command, so one that is already there runs inside nem's. */
export function installStatusLine(file: JsonFile, places: UndoableEdits, launcher: Launcher): void {
  if (file.get(["statusLine"]) === undefined) places.add(["statusLine"], { type: "command" });
  file.set(COMMAND, withOwnCommand(text(file.get(COMMAND)), launcher));
  if (file.get(REFRESH) === undefined) places.override(REFRESH, REFRESH_S);
}

function withOwnCommand(line: string, launcher: Launcher): string {
  const own = findOwnCommand(line, "statusline");
  if (own) return replaceOwnCommand(line, "statusline", buildShellCommand(launcher, "statusline", own.wrapped));
  return mentionsOwnCommand(line) ? line : buildShellCommand(launcher, "statusline", line || undefined);
}

export function removeStatusLine(file: JsonFile, places: UndoableEdits): void {
  const line = text(file.get(COMMAND));
  const theirs = removeOwnCommand(line, "statusline");
  places.restore(REFRESH);
  if (theirs === line) return;
  // Claude Code ignores the whole file if the setting stays without a command.
  if (theirs === "") places.remove(["statusLine"]);
  else file.set(COMMAND, theirs);
}
