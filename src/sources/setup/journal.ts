import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { JSONPath } from "jsonc-parser";
import { fields, list, parseJson } from "../../core/fields.js";
import { removeDrafts, replaceFile } from "../../platform/atomic-file.js";
import { readText } from "../../platform/file-changes.js";
import { JsonFile } from "../../platform/json-file.js";

/**
 * What `--undo` cannot see in the files themselves: which files and empty containers were there before, which entries
 * are nem's, and the values that setup replaced. It is saved before any file is changed, so each note must also hold
 * for a change that was never made. Keys are a file's path and a place in it.
 */
export class Journal {
  private notes: Record<string, unknown>;
  private readonly path: string;

  constructor(private readonly dataFolder: string) {
    this.path = join(dataFolder, "setup.json");
    this.notes = { ...fields(parseJson(readText(this.path) ?? "{}")) };
  }

  /** An edit that throws leaves no notes. */
  edit<Result>(path: string, edit: (notes: FileNotes) => Result): Result {
    const draft = { ...this.notes };
    const result = edit(new FileNotes(path, draft));
    this.notes = draft;
    return result;
  }

  /** Edits a JSON file, which may be absent or blank, and gives that back if nothing is left in it. */
  editJson(path: string, before: string | null, edit: (file: JsonFile, place: FileJournal) => void): string | null {
    return this.edit(path, (notes) => {
      const file = new JsonFile(before?.trim() ? before : "{}\n");
      const isEmpty = (): boolean => Object.keys(fields(file.get([]))).length === 0;
      if (isEmpty()) notes.set([], before);
      edit(file, new FileJournal(file, notes));
      const empty = notes.get([]);
      return isEmpty() && (typeof empty === "string" || empty === null) ? empty : file.text;
    });
  }

  save(): void {
    mkdirSync(this.dataFolder, { recursive: true, mode: 0o700 });
    removeDrafts(this.path);
    replaceFile(this.path, `${JSON.stringify(this.notes, null, 2)}\n`);
  }

  discard(): void {
    removeDrafts(this.path);
    rmSync(this.path, { force: true });
  }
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

  /** Whether setup made what stands at a place, or found it there. Undefined if the journal does not know. */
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

/** The edits of one JSON file that need notes to be taken back. */
export class FileJournal {
  constructor(
    private readonly file: JsonFile,
    readonly notes: FileNotes,
  ) {}

  /** Sets a value that is nem's by its content. Empty containers on the way are noted, so that they stay. */
  add(place: JSONPath, value: unknown): void {
    for (let depth = 1; depth < place.length; depth++) {
      const container = place.slice(0, depth);
      if (this.isEmpty(container)) this.notes.set(container, this.file.sourceOf(container));
    }
    this.file.set(place, value);
  }

  /** Removes a value, and the containers that were made for it. */
  remove(place: JSONPath): void {
    if (this.file.get(place) === undefined) return;
    this.file.remove(place);
    const parent = place.slice(0, -1);
    if (parent.length === 0 || !this.isEmpty(parent)) return;
    const note = this.notes.get(parent);
    if (!note) this.remove(parent);
    else if (typeof note === "string") this.file.setSource(parent, note);
  }

  /** Adds an item to a list, unless the user has it there. */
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

  /** Sets a value that the user might have set too, and notes what stood there. */
  override(place: JSONPath, value: unknown): void {
    const old = this.file.get(place);
    if (old === value) return;
    const { was } = fields(this.notes.get(place));
    this.notes.set(place, this.isOverridden(place) ? { was, set: value, earlier: old } : { was: old, set: value });
    this.add(place, value);
  }

  /** Takes back an override, unless the user has changed it since. */
  restore(place: JSONPath): void {
    if (!this.isOverridden(place)) return;
    const { was } = fields(this.notes.get(place));
    if (was === undefined) this.remove(place);
    else this.file.set(place, was);
  }

  private isOverridden(place: JSONPath): boolean {
    const [{ set, earlier }, value] = [fields(this.notes.get(place)), this.file.get(place)];
    return value !== undefined && (value === set || value === earlier);
  }

  private isEmpty(place: JSONPath): boolean {
    const value = this.file.get(place);
    return typeof value === "object" && value !== null && Object.keys(value).length === 0;
  }
}
