/** The journal of `nem setup`, and the edits of JSON settings that `--undo` can take back with its help. */

import { rmSync } from "node:fs";
import { join } from "node:path";
import type { JSONPath } from "jsonc-parser";
import { fields, list, parseJson } from "../../core/fields.js";
import type { FileChange } from "../../platform/editing/file-transaction.js";
import { JsonFile, NO_SETTINGS } from "../../platform/editing/json-file.js";
import { readText, writeUserFile } from "../../platform/editing/user-file.js";
import { removeDrafts } from "../../platform/files/atomic-file.js";
import { formatNotes, JOURNAL_FILE, makeLayoutNote } from "./data-files.js";

/**
 * A made-up key for the note that saves the layout of a file's outer braces, when the file had only comments and no
 * settings.
 */
const ROOT_LAYOUT = ["{}"];

/**
 * Records what `--undo` cannot see in the files themselves: which files and empty containers were there before, which
 * entries are nem's, and the values that setup replaced. The journal is saved before any file is changed, so each note
 * must stay valid if the change is never made. A note's key is a file's path and a place in that file, such as
 * `hooks.Stop`. The journal stores no other text from the files.
 */
export class Journal {
  private notes: Record<string, unknown>;
  private readonly path: string;
  private readonly saved: string | null;

  constructor(dataFolder: string) {
    this.path = join(dataFolder, JOURNAL_FILE);
    this.saved = readText(this.path);
    this.notes = { ...fields(parseJson(this.saved ?? "{}")) };
  }

  /** Whether the journal has any note on a file. */
  knows(path: string): boolean {
    return Object.keys(this.notes).some((key) => isAbout(key, path));
  }

  /** Lets `edit` change the notes on one file. If it throws, the notes stay as they were. */
  edit<Result>(path: string, edit: (notes: FileNotes) => Result): Result {
    const draft = { ...this.notes };
    const result = edit(new FileNotes(path, draft));
    this.notes = draft;
    return result;
  }

  /**
   * Edits the text of a JSON file and returns the new text. Null means that the file is absent. If the edit leaves no
   * setting, a file that was absent or empty before setup is restored to exactly that state.
   */
  editJson(path: string, before: string | null, edit: (file: JsonFile, edits: UndoableEdits) => void): string | null {
    return this.edit(path, (notes) => {
      const file = new JsonFile(before?.trim() ? before : NO_SETTINGS);
      const isEmpty = (): boolean => Object.keys(fields(file.get([]))).length === 0;
      if (isEmpty()) {
        notes.set([], before === null ? null : makeLayoutNote(before));
        if (file.hasComments()) notes.set(ROOT_LAYOUT, makeLayoutNote(file.getSource([]) ?? ""));
      }

      edit(file, new UndoableEdits(file, notes));
      if (!isEmpty()) return file.text;

      const original = notes.get([]);
      const isOriginalKnown = typeof original === "string" || original === null;
      if (isOriginalKnown && !file.hasComments()) return original;
      restoreLayout(file, [], notes.get(ROOT_LAYOUT));
      return file.text;
    });
  }

  /** The change that saves the journal. It is made in one transaction with the changes of the agents' files. */
  toChange(): FileChange {
    return { path: this.path, before: this.saved, after: formatNotes(this.notes), isPrivate: true };
  }

  /**
   * Drops the notes on files whose setup has been undone. Other notes stay, such as those on another
   * `CLAUDE_CONFIG_DIR`.
   */
  forget(paths: readonly string[]): void {
    const kept = Object.entries(this.notes).filter(([key]) => !paths.some((path) => isAbout(key, path)));
    removeDrafts(this.path);
    if (kept.length === 0) rmSync(this.path, { force: true });
    else writeUserFile(this.path, formatNotes(Object.fromEntries(kept)), { mode: 0o600 });
  }
}

function isAbout(key: string, path: string): boolean {
  return key === path || key.startsWith(`${path} `);
}

/** Restores the white space that an empty container had before setup, unless the container now holds a comment. */
function restoreLayout(file: JsonFile, place: JSONPath, note: unknown): void {
  if (typeof note === "string" && !file.hasComments(place)) file.setSource(place, note);
}

/** The journal's notes on one file, by place. */
class FileNotes {
  constructor(
    private readonly path: string,
    private readonly notes: Record<string, unknown>,
  ) {}

  get(place: JSONPath): unknown {
    return this.notes[this.key(place)];
  }

  set(place: JSONPath, note: unknown): void {
    this.notes[this.key(place)] = note;
  }

  /**
   * True if setup created the value at a place, false if it was there already, and undefined if the journal does not
   * know.
   */
  isOwn(place: JSONPath): boolean | undefined {
    const { own } = fields(this.get(place));
    return typeof own === "boolean" ? own : undefined;
  }

  setOwn(place: JSONPath, own: boolean): void {
    this.set(place, { own });
  }

  private key(place: JSONPath): string {
    return place.length === 0 ? this.path : `${this.path} ${place.join(".")}`;
  }
}

/** The edits of one JSON file that write notes in the journal, so that they can be undone. */
export class UndoableEdits {
  constructor(
    private readonly file: JsonFile,
    readonly notes: FileNotes,
  ) {}

  /**
   * Sets a value that undo can recognise by its content. Any empty container that already encloses the place is noted,
   * so that undo does not remove it.
   */
  add(place: JSONPath, value: unknown): void {
    for (let depth = 1; depth < place.length; depth++) {
      const container = place.slice(0, depth);
      if (this.isEmpty(container)) this.notes.set(container, makeLayoutNote(this.file.getSource(container) ?? ""));
    }
    this.file.set(place, value);
  }

  /** Removes a value, and the containers that setup made for it. */
  remove(place: JSONPath): void {
    if (this.file.get(place) === undefined) return;
    this.file.remove(place);
    const parent = place.slice(0, -1);
    if (parent.length === 0 || !this.isEmpty(parent)) return;
    const note = this.notes.get(parent);
    // A container with a note was there before setup.
    if (note) restoreLayout(this.file, parent, note);
    else this.remove(parent);
  }

  /** Adds an item to a list, unless the list has it already. */
  include(place: JSONPath, item: string): void {
    const items = list(this.file.get(place));
    if (items.includes(item)) return;
    this.notes.setOwn([...place, item], true);
    this.add([...place, items.length], item);
  }

  /** Takes back an item that `include` added. */
  exclude(place: JSONPath, item: string): void {
    const index = list(this.file.get(place)).indexOf(item);
    if (index >= 0 && this.notes.isOwn([...place, item])) this.remove([...place, index]);
  }

  /** Sets a value that the user might have set too, and notes the previous value. */
  override(place: JSONPath, value: unknown): void {
    const old = this.file.get(place);
    if (old === value) return;
    const { was } = fields(this.notes.get(place));
    if (this.isOverridden(place)) {
      // `was` remains the user's value. `earlier` is nem's previous value, which stays in the file if this change is
      // never made.
      this.notes.set(place, { was, set: value, earlier: old });
    } else {
      this.notes.set(place, { was: old, set: value });
    }
    this.add(place, value);
  }

  /** Takes back an `override`, unless the user has changed the value since. */
  restore(place: JSONPath): void {
    if (!this.isOverridden(place)) return;
    const { was } = fields(this.notes.get(place));
    if (was === undefined) this.remove(place);
    else this.file.set(place, was);
  }

  /** Whether the value at a place is one that `override` put there. */
  private isOverridden(place: JSONPath): boolean {
    const { set, earlier } = fields(this.notes.get(place));
    const value = this.file.get(place);
    return value !== undefined && (value === set || value === earlier);
  }

  private isEmpty(place: JSONPath): boolean {
    const value = this.file.get(place);
    return typeof value === "object" && value !== null && Object.keys(value).length === 0;
  }
}
