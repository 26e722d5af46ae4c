import { parse, TomlDate, TomlError } from "smol-toml";
import { Failure } from "../errors.js";

type Table = Readonly<Record<string, unknown>>;
type Path = readonly string[];

/** A table's header, a key with its value, or a line with neither. */
type Statement = {
  readonly kind: "header" | "pair" | "comment" | "blank";
  readonly text: string;
  /** The table that it opens or stands in. */
  readonly table: Path;
  /** From the root, however the key is spelled. */
  readonly path: Path;
};

const KEY_PART = /"(?:\\.|[^"\\])*"|'[^']*'|[\w-]+/g;
/** A string of any of the four kinds, or else a comment, which is the group. */
const STRING_OR_COMMENT = /"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|(#[^\r\n]*)/gs;
const LEADING_KEY = /^(?:"(?:\\.|[^"\\])*"|'[^']*'|[^=\]"'])*/;

/**
 * A TOML file, edited by whole statements, so that the others keep every byte. Parsers keep no comments or layout.
 * The comments of a statement that is replaced or removed stay, as lines of their own.
 */
export class TomlFile {
  private readonly byteOrderMark: string;
  private readonly newline: string;
  private body: string;

  constructor(text: string) {
    this.byteOrderMark = text.startsWith("\ufeff") ? "\ufeff" : "";
    this.newline = text.includes("\r\n") ? "\r\n" : "\n";
    this.body = text.slice(this.byteOrderMark.length);
    this.get([]);
  }

  get text(): string {
    return this.byteOrderMark + this.body;
  }

  get(path: Path): unknown {
    try {
      return path.reduce<unknown>((value, key) => tableOf(value)[key], parsed(this.body));
    } catch (error) {
      throw error instanceof TomlError ? new Failure(`it is not TOML that nem can add to (line ${error.line})`) : error;
    }
  }

  /** The line that opens a table, if one does. */
  findHeader(path: Path): string | undefined {
    return statementsOf(this.body).find((statement) => opens(statement, path))?.text;
  }

  /** Sets some keys of a table, and removes those that are undefined. A new header gets the comment. */
  update(path: Path, keys: Table, comment: string): void {
    const old = tableOf(this.get(path));
    const changed = Object.entries(keys).filter(([key, value]) => inline(value) !== inline(old[key]));
    if (changed.length === 0) return;
    if (this.replaceInline(path, { ...old, ...keys })) return;
    if (this.findHeader(path) === undefined) {
      // A table that dotted keys or braces have made cannot be opened again, so it is written anew.
      const isClosed = statementsOf(this.body).some((one) => isUnder(one.path, path) && !isUnder(one.table, path));
      if (isClosed) this.remove(path);
      const lines = [`[${path.map(keyOf).join(".")}] # ${comment}`, ...pairsOf({ ...(isClosed && old), ...keys })];
      const header = this.body ? ["", ...lines] : lines;
      this.body += [...header, ""].join(this.newline);
    } else {
      for (const [key, value] of changed) this.setKey(path, key, value);
    }
    this.get([]);
  }

  /**
   * Removes a table and all that is below it, wherever that stands. It undoes `update` byte for byte, given the same
   * `comment`. The keys of `kept` are left in the table's place, commented out.
   */
  remove(path: Path, { comment, kept = {} }: { readonly comment?: string; readonly kept?: Table } = {}): void {
    if (this.get(path) === undefined) return;
    const keptLines = pairsOf(kept).map((pair) => `# ${pair}`);
    if (this.replaceInline(path, undefined, keptLines)) return;
    const statements = statementsOf(this.body);
    const gone = statements.map((statement, index) => {
      if (statement.kind === "comment") return false;
      const next = statements.slice(index).find(({ kind }) => kind === "header" || kind === "pair");
      if (next?.kind === "pair") return isUnder(next === statement ? next.path : next.table, path);
      const isLead = statement.kind === "blank" && statements[index + 1] === next;
      return next !== undefined && (next === statement || isLead) && isUnder(next.path, path);
    });
    const texts = statements.map(({ text }, index) => {
      if (!gone[index]) return text;
      const comments = listComments(text).map((line) => (comment ? line.replace(`# ${comment}`, "#") : line));
      const lines = [
        ...comments.filter((line) => line !== "#"),
        ...(index === gone.lastIndexOf(true) ? keptLines : []),
      ];
      return this.joinLines(lines);
    });
    this.body = texts.join("");
    // A last header with no blank line before it was appended to a file with no final newline.
    const last = statements[texts.findLastIndex((text) => text !== "") + 1];
    if (last && opens(last, path)) this.body = this.body.replace(/\r?\n$/, "");
    this.get([]);
  }

  private joinLines(lines: readonly string[]): string {
    return lines.map((line) => line + this.newline).join("");
  }

  private setKey(table: Path, key: string, value: unknown): void {
    const path = [...table, key];
    const line = this.joinLines(pairsOf({ [key]: value }));
    const isPair = (one: Statement): boolean =>
      one.kind === "pair" && one.path.length === path.length && isUnder(one.path, path);
    const isInPlace = statementsOf(this.body).some(isPair);
    if (!isInPlace) this.remove(path);
    const texts = statementsOf(this.body).map((one) => {
      if (isPair(one)) return this.joinLines(listComments(one.text)) + line;
      return !isInPlace && opens(one, table) ? one.text.replace(/(?<!\n)$/, this.newline) + line : one.text;
    });
    this.body = texts.join("");
  }

  /** Where a table lies inside its parent's braces, that statement is written again. */
  private replaceInline(path: Path, value: Table | undefined, comments: readonly string[] = []): boolean {
    const parent = path.slice(0, -1);
    const key = path.at(-1) ?? "";
    const statements = statementsOf(this.body);
    const holder = statements.find((one) => one.kind === "pair" && isUnder(parent, one.path));
    if (!holder || holder.path.length !== parent.length || this.get(path) === undefined) return false;
    const line = `${LEADING_KEY.exec(holder.text)?.[0]}= ${inline({ ...tableOf(this.get(parent)), [key]: value })}`;
    const lines = this.joinLines([...listComments(holder.text), line, ...comments]);
    this.body = statements.map((one) => (one === holder ? lines : one.text)).join("");
    return true;
  }
}

function parsed(toml: string): Table {
  return parse(toml, { integersAsBigInt: "asNeeded" });
}

function statementsOf(toml: string): Statement[] {
  const statements: Statement[] = [];
  let table: Path = [];
  let text = "";
  for (const line of toml.split(/(?<=\n)/)) {
    text += line;
    const start = text.trimStart();
    const kind = start === "" ? "blank" : start[0] === "#" ? "comment" : start[0] === "[" ? "header" : "pair";
    // A string or an array may span lines, and hold what looks like a header.
    if (kind === "pair" && !isComplete(text)) continue;
    if (kind === "header") table = pathIn(start);
    statements.push({ kind, text, table, path: kind === "pair" ? [...table, ...pathIn(start)] : table });
    text = "";
  }
  return statements;
}

function listComments(statement: string): string[] {
  return [...statement.matchAll(STRING_OR_COMMENT)].flatMap(([, comment]) => comment ?? []);
}

function isComplete(statement: string): boolean {
  try {
    parsed(statement);
    return true;
  } catch {
    // The whole file has parsed, so the statement only goes on in the next line.
    return false;
  }
}

function pathIn(statement: string): Path {
  const parts = LEADING_KEY.exec(statement)?.[0].match(KEY_PART) ?? [];
  return parts.flatMap((part) => Object.keys(parsed(`${part} = 0`)));
}

function isUnder(path: Path, ancestor: Path): boolean {
  return ancestor.every((key, index) => path[index] === key);
}

function opens({ kind, path }: Statement, table: Path): boolean {
  return kind === "header" && path.length === table.length && isUnder(path, table);
}

function tableOf(value: unknown): Table {
  return typeof value === "object" && value !== null ? { ...value } : {};
}

function keyOf(key: string): string {
  return /^[\w-]+$/.test(key) ? key : JSON.stringify(key);
}

function pairsOf(table: Table): string[] {
  return Object.entries(table).flatMap(([key, value]) =>
    value === undefined ? [] : `${keyOf(key)} = ${inline(value)}`,
  );
}

function inline(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(inline).join(",")}]`;
  if (value instanceof TomlDate) return value.toISOString();
  return typeof value === "object" ? `{ ${pairsOf(tableOf(value)).join(", ")} }` : String(value);
}
