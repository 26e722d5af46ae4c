/** Earlier releases copied the agents' settings into the data folder, with whatever sign-ins and prompts were in them. */

import { rmSync } from "node:fs";
import { join } from "node:path";
import { parseFields } from "../../core/fields.js";
import { listFolder } from "../../platform/atomic-file.js";
import { readText, removeEmptyFolders, writeUserFile } from "../../platform/user-file.js";
import { formatNotes, JOURNAL_FILE, noteSource } from "./journal-file.js";

const BACKUPS_FOLDER = "backups";
/** The folder of one run. `NEM_HOME` may be a folder in which the user keeps backups of their own. */
const BACKUP_NAME = /^\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z(?:-[\da-f]{4})?$/;

/** Removes those copies, and the comments that the journal quoted. `names` are those in the data folder. */
export function removeOldCopies(dataFolder: string, names: readonly string[]): void {
  if (names.includes(BACKUPS_FOLDER)) removeBackups(join(dataFolder, BACKUPS_FOLDER));
  if (names.includes(JOURNAL_FILE)) removeQuotedText(join(dataFolder, JOURNAL_FILE));
}

function removeBackups(folder: string): void {
  for (const name of listFolder(folder))
    if (BACKUP_NAME.test(name)) rmSync(join(folder, name), { recursive: true, force: true });
  removeEmptyFolders([folder]);
}

function removeQuotedText(path: string): void {
  const notes = Object.entries(parseFields(readText(path)));
  const cleaned = notes.map(([key, note]) => [key, typeof note === "string" ? noteSource(note) : note] as const);
  if (cleaned.some(([, note], index) => note !== notes[index]?.[1]))
    writeUserFile(path, formatNotes(Object.fromEntries(cleaned)), { mode: 0o600 });
}
