/** The form of the journal on disk, apart from its edits, so that a hook can tidy it without loading a JSON editor. */

import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Fields, parseFields } from "../../core/fields.js";
import { readText, removeEmptyFolders, writeUserFile } from "../../platform/editing/user-file.js";
import { listFolder } from "../../platform/files/atomic-file.js";

export const JOURNAL_FILE = "setup.json";

/** The note of an empty file or container: its layout, or only that it was there if it has a comment, which may be secret. */
export function noteSource(source: string): string | true {
  return /^[\s{}[\]]*$/.test(source) ? source : true;
}

export function formatNotes(notes: Fields): string {
  return `${JSON.stringify(notes, null, 2)}\n`;
}

/** Earlier releases copied the agents' settings into the data folder, with whatever sign-ins and prompts were in them. */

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
