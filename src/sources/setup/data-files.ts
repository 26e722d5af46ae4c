/**
 * The files that `nem setup` keeps in the data folder: how the journal is written, and how the copies that earlier
 * releases left are removed. Every command, even a hook, runs that clean-up first, so this file must not load the JSON
 * editor.
 */

import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Fields, parseFields } from "../../core/fields.js";
import { readText, removeEmptyFolders, writeUserFile } from "../../platform/editing/user-file.js";
import { listFolder } from "../../platform/files/atomic-file.js";

export const JOURNAL_FILE = "setup.json";

const BACKUPS_FOLDER = "backups";

/**
 * Matches the name of a backup folder that nem made. Only those folders are removed, since the user may keep backups of
 * their own in `NEM_HOME`.
 */
const BACKUP_NAME = /^\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z(?:-[\da-f]{4})?$/;

export function formatNotes(notes: Fields): string {
  return `${JSON.stringify(notes, null, 2)}\n`;
}

/**
 * The journal's note of an empty file or container: its brackets and white space, for undo to restore. If `source` has
 * a comment, which may hold a secret, the note is just `true`.
 */
export function makeLayoutNote(source: string): string | true {
  return /^[\s{}[\]]*$/.test(source) ? source : true;
}

/**
 * Removes what earlier releases copied from the agents' settings, since it may include credentials and prompts: whole
 * backups, and comments in the journal. `names` are the entries of the data folder.
 */
export function removeOldCopies(dataFolder: string, names: readonly string[]): void {
  if (names.includes(BACKUPS_FOLDER)) removeBackups(join(dataFolder, BACKUPS_FOLDER));
  if (names.includes(JOURNAL_FILE)) removeQuotedText(join(dataFolder, JOURNAL_FILE));
}

function removeBackups(folder: string): void {
  for (const name of listFolder(folder)) {
    if (BACKUP_NAME.test(name)) rmSync(join(folder, name), { recursive: true, force: true });
  }
  removeEmptyFolders([folder]);
}

function removeQuotedText(journalPath: string): void {
  const notes = { ...parseFields(readText(journalPath)) };
  let hasChanged = false;
  for (const [key, note] of Object.entries(notes)) {
    if (typeof note !== "string" || makeLayoutNote(note) === note) continue;
    notes[key] = makeLayoutNote(note);
    hasChanged = true;
  }
  if (hasChanged) writeUserFile(journalPath, formatNotes(notes), { mode: 0o600 });
}
