/** The form of the journal on disk, apart from its edits, so that a hook can tidy it without loading a JSON editor. */

import type { Fields } from "../../core/fields.js";

export const JOURNAL_FILE = "setup.json";

/** The note of an empty file or container: its layout, or only that it was there if it has a comment, which may be secret. */
export function noteSource(source: string): string | true {
  return /^[\s{}[\]]*$/.test(source) ? source : true;
}

export function formatNotes(notes: Fields): string {
  return `${JSON.stringify(notes, null, 2)}\n`;
}
