import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { JSONPath } from "jsonc-parser";
import { fields, parseJson } from "../../core/fields.js";
import { replaceFile } from "../../platform/atomic-file.js";
import { readText } from "../../platform/file-changes.js";
import { JsonFile } from "../../platform/json-file.js";

/**
 * What `--undo` cannot see in the files themselves: which files and empty containers were there before, and the
 * values that setup replaced. Keys are a file's path and a place in it.
 */
export class Journal {
  private readonly notes: Record<string, unknown>;
  private readonly path: string;

  constructor(private readonly dataFolder: string) {
    this.path = join(dataFolder, "setup.json");
    this.notes = { ...fields(parseJson(readText(this.path) ?? "{}")) };
  }

  /** Edits a JSON file, which may be absent or blank, and gives that back if nothing is left in it. */
  editJson(path: string, before: string | null, edit: (file: JsonFile, place: FileJournal) => void): string | null {
    const file = new JsonFile(before?.trim() ? before : "{}\n");
    const isEmpty = (): boolean => Object.keys(fields(file.get([]))).length === 0;
    if (isEmpty()) this.notes[path] = before;
    edit(file, new FileJournal(file, path, this.notes));
    const empty = this.notes[path];
    return !isEmpty() ? file.text : typeof empty === "string" ? empty : empty === null ? null : file.text;
  }

  save(): void {
    mkdirSync(this.dataFolder, { recursive: true, mode: 0o700 });
    replaceFile(this.path, `${JSON.stringify(this.notes, null, 2)}\n`);
  }

  discard(): void {
    rmSync(this.path, { force: true });
  }
}

/** The journal's notes on one file. */
export class FileJournal {
  constructor(
    private readonly file: JsonFile,
    private readonly path: string,
    private readonly notes: Record<string, unknown>,
  ) {}

  /** Sets a value that is nem's by its content. Empty containers on the way are noted, so that they stay. */
  add(place: JSONPath, value: unknown): void {
    for (let depth = 1; depth < place.length; depth++) {
      if (this.isEmpty(place.slice(0, depth))) this.notes[this.key(place.slice(0, depth))] = true;
    }
    this.file.set(place, value);
  }

  /** Removes a value, and the containers that were made for it. */
  remove(place: JSONPath): void {
    if (this.file.get(place) === undefined) return;
    this.file.remove(place);
    const parent = place.slice(0, -1);
    if (parent.length > 0 && this.isEmpty(parent) && !this.notes[this.key(parent)]) this.remove(parent);
  }

  /** Sets a value that the user might have set too, and notes what stood there. */
  override(place: JSONPath, value: unknown): void {
    const old = this.file.get(place);
    if (old === value) return;
    const note = fields(this.notes[this.key(place)]);
    this.notes[this.key(place)] = { was: "set" in note && note.set === old ? note.was : old, set: value };
    this.add(place, value);
  }

  /** Takes back an override, unless the user has changed it since. */
  restore(place: JSONPath): void {
    const note = fields(this.notes[this.key(place)]);
    if (!("set" in note) || note.set !== this.file.get(place)) return;
    if (note.was === undefined) this.remove(place);
    else this.file.set(place, note.was);
  }

  private isEmpty(place: JSONPath): boolean {
    const value = this.file.get(place);
    return typeof value === "object" && value !== null && Object.keys(value).length === 0;
  }

  private key(place: JSONPath): string {
    return `${this.path} ${place.join(".")}`;
  }
}
