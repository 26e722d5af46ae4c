import { fields, text } from "../../core/fields.js";
import type { JsonFile } from "../../platform/json-file.js";
import type { FileJournal } from "../setup/journal.js";
import { type Launcher, ownCommand, shellCommand } from "../setup/launcher.js";

const REFRESH_S = 5;

/** The setting holds one command, so one that is already there runs inside nem's. */
export function installStatusLine(file: JsonFile, places: FileJournal, launcher: Launcher): void {
  const current = file.get(["statusLine"]);
  if (current === undefined) {
    places.add(["statusLine"], {
      type: "command",
      command: shellCommand(launcher, "statusline"),
      refreshInterval: REFRESH_S,
    });
    return;
  }
  const command = text(fields(current).command);
  const own = ownCommand(command, "statusline");
  file.set(["statusLine", "command"], shellCommand(launcher, "statusline", own ? own.wrapped : command));
  if (file.get(["statusLine", "refreshInterval"]) === undefined)
    places.override(["statusLine", "refreshInterval"], REFRESH_S);
}

export function removeStatusLine(file: JsonFile, places: FileJournal): void {
  const own = ownCommand(file.get(["statusLine", "command"]), "statusline");
  if (!own) return;
  places.restore(["statusLine", "refreshInterval"]);
  if (own.wrapped === undefined) places.remove(["statusLine"]);
  else file.set(["statusLine", "command"], own.wrapped);
}
