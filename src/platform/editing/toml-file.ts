/** Edits a TOML settings file in place, and keeps its layout and its comments. */

import { parse, TomlDate, TomlError } from "smol-toml";
import { Failure } from "../errors.js";

type Table = Readonly<Record<string, unknown>>;
type Path = readonly string[];

/** A table's header, a key with its value, a comment line or a blank line. */
type Statement = {
  readonly kind: "header" | "pair" | "comment" | "blank";
  readonly text: string;
  /** The table that the statement opens or belongs to. */
  readonly table: Path;
  /** The full path of the statement's key or table, however it is spelled. */
  readonly path: Path;
};

const KEY_PART = /"(?:\\.|[^"\\])*"|'[^']*'|[\w-]+/g;
/**
 * Matches a TOML string of any of the four kinds, or else a comment, which it captures. Strings are matched so that a
 * `#` inside one is not taken for a comment.
 */
const STRING_OR_COMMENT = /"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|(#[^\r\n]*)/gs;
/** A statement up to the `=` after its key, or up to the `]` of its header. */
const LEADING_KEY = /^(?:"(?:\\.|[^"\\])*"|'[^']*'|[^=\]"'])*/;

/**
 * A TOML file that is edited one whole statement at a time, so that other statements keep every byte. Parsing and
 * rewriting the file would lose its comments and layout. The comments of a statement that is replaced or removed stay,
 * as lines of their own.
 */
export class TomlFile {
  private readonly byteOrderMark: string;
  private readonly newline: string;
  private body: string;

  constructor(text: string) {
    this.byteOrderMark = text.startsWith("\ufeff") ? "\ufeff" : "";
    this.newline = text.includes("\r\n") ? "\r\n" : "\n";
    this.body = text.slice(this.byteOrderMark.length);
    this.validate();
  }

  get text(): string {
    return this.byteOrderMark + this.body;
  }

  get(path: Path): unknown {
    try {
      return path.reduce<unknown>((value, key) => asTable(value)[key], parseToml(this.body));
    } catch (error) {
      throw error instanceof TomlError ? new Failure(`it is not TOML that nem can add to (line ${error.line})`) : error;
    }
  }

  /** The line that opens a table, if one does. */
  findHeader(path: Path): string | undefined {
    return splitStatements(this.body).find((statement) => opensTable(statement, path))?.text;
  }

  /**
   * Sets some keys of a table, and removes those that are undefined. If a header has to be added, `comment` follows it.
   */
  update(path: Path, keys: Table, comment: string): void {
    const old = asTable(this.get(path));
    const changed = Object.entries(keys).filter(([key, value]) => formatValue(value) !== formatValue(old[key]));
    if (changed.length === 0) return;
    if (this.replaceInline(path, { ...old, ...keys })) return;
    if (this.findHeader(path) === undefined) {
      this.appendTable(path, old, keys, comment);
    } else {
      for (const [key, value] of changed) this.setKey(path, key, value);
    }
    this.validate();
  }

  /**
   * Removes a table with its keys and subtables, wherever they are in the file. Given the same `comment`, it undoes an
   * `update` that added the table, byte for byte. The keys of `kept` are left in the table's place, commented out.
   */
  remove(path: Path, { comment, kept = {} }: { readonly comment?: string; readonly kept?: Table } = {}): void {
    if (this.get(path) === undefined) return;
    const keptLines = formatPairs(kept).map((pair) => `# ${pair}`);
    if (this.replaceInline(path, undefined, keptLines)) return;
    const statements = splitStatements(this.body);
    const gone = statements.map((_, index) => belongsToTable(statements, index, path));
    const texts = statements.map(({ text }, index) => {
      if (!gone[index]) return text;
      const comments = listComments(text).map((line) => (comment ? line.replace(`# ${comment}`, "#") : line));
      const lines = comments.filter((line) => line !== "#");
      if (index === gone.lastIndexOf(true)) lines.push(...keptLines);
      return this.joinLines(lines);
    });
    this.body = texts.join("");
    // If the removed table ended the file and had no blank line above it, `appendTable` added it to a file with no
    // final newline. The newline that it added is removed too.
    const last = statements[texts.findLastIndex((text) => text !== "") + 1];
    if (last && opensTable(last, path)) this.body = this.body.replace(/\r?\n$/, "");
    this.validate();
  }

  /** Throws a `Failure` unless the text is TOML. */
  private validate(): void {
    this.get([]);
  }

  private appendTable(path: Path, old: Table, keys: Table, comment: string): void {
    // A table that dotted keys or braces have made cannot be opened again, so it is removed and written anew.
    const isClosed = splitStatements(this.body).some((one) => isUnder(one.path, path) && !isUnder(one.table, path));
    if (isClosed) this.remove(path);
    const header = `[${path.map(formatKey).join(".")}] # ${comment}`;
    const pairs = formatPairs(isClosed ? { ...old, ...keys } : keys);
    const separator = this.body ? this.newline : "";
    this.body += separator + this.joinLines([header, ...pairs]);
  }

  private joinLines(lines: readonly string[]): string {
    return lines.map((line) => line + this.newline).join("");
  }

  private setKey(table: Path, key: string, value: unknown): void {
    const path = [...table, key];
    const line = this.joinLines(formatPairs({ [key]: value }));
    const isPair = (one: Statement): boolean =>
      one.kind === "pair" && one.path.length === path.length && isUnder(one.path, path);
    const isInPlace = splitStatements(this.body).some(isPair);
    if (!isInPlace) this.remove(path);
    const texts = splitStatements(this.body).map((one) => {
      if (isPair(one)) return this.joinLines(listComments(one.text)) + line;
      if (isInPlace || !opensTable(one, table)) return one.text;
      // A new key goes just below its header, which may be the last line and lack a newline.
      return one.text.replace(/(?<!\n)$/, this.newline) + line;
    });
    this.body = texts.join("");
  }

  /**
   * If the table at `path` is written inline, inside its parent's braces, rewrites the parent's statement with `value`
   * as that table, and returns true.
   */
  private replaceInline(path: Path, value: Table | undefined, comments: readonly string[] = []): boolean {
    const parent = path.slice(0, -1);
    const key = path.at(-1) ?? "";
    const statements = splitStatements(this.body);
    const holder = statements.find((one) => one.kind === "pair" && isUnder(parent, one.path));
    if (!holder || holder.path.length !== parent.length || this.get(path) === undefined) return false;
    const line = `${LEADING_KEY.exec(holder.text)?.[0]}= ${formatValue({ ...asTable(this.get(parent)), [key]: value })}`;
    const lines = this.joinLines([...listComments(holder.text), line, ...comments]);
    this.body = statements.map((one) => (one === holder ? lines : one.text)).join("");
    return true;
  }
}

function parseToml(toml: string): Table {
  return parse(toml, { integersAsBigInt: "asNeeded" });
}

function splitStatements(toml: string): Statement[] {
  const statements: Statement[] = [];
  let table: Path = [];
  let text = "";
  for (const line of toml.split(/(?<=\n)/)) {
    text += line;
    const start = text.trimStart();
    const kind = classifyStatement(start);
    // A string or an array may span lines, and hold what looks like a header.
    if (kind === "pair" && !isComplete(text)) continue;
    if (kind === "header") table = parseKeyPath(start);
    statements.push({ kind, text, table, path: kind === "pair" ? [...table, ...parseKeyPath(start)] : table });
    text = "";
  }
  return statements;
}

function classifyStatement(trimmed: string): Statement["kind"] {
  if (trimmed === "") return "blank";
  if (trimmed.startsWith("#")) return "comment";
  return trimmed.startsWith("[") ? "header" : "pair";
}

/**
 * Whether a statement is removed along with a table. Comments are kept. A blank line is removed if the header just
 * below it is.
 */
function belongsToTable(statements: readonly Statement[], index: number, table: Path): boolean {
  const statement = statements[index];
  if (!statement || statement.kind === "comment") return false;
  if (statement.kind !== "blank") return isUnder(statement.path, table);
  const next = statements.slice(index).find(({ kind }) => kind === "header" || kind === "pair");
  if (!next) return false;
  // A blank line among key-value pairs is removed with the table that those pairs belong to.
  if (next.kind === "pair") return isUnder(next.table, table);
  return statements[index + 1] === next && isUnder(next.path, table);
}

function listComments(statement: string): string[] {
  const matches = [...statement.matchAll(STRING_OR_COMMENT)];
  return matches.map(([, comment]) => comment).filter((comment) => comment !== undefined);
}

function isComplete(statement: string): boolean {
  try {
    parseToml(statement);
    return true;
  } catch {
    // The whole file is valid TOML, so an error here only means that the statement continues on the next line.
    return false;
  }
}

function parseKeyPath(statement: string): Path {
  const parts = LEADING_KEY.exec(statement)?.[0].match(KEY_PART) ?? [];
  // The parser takes the quotes and the escapes off each part.
  return parts.flatMap((part) => Object.keys(parseToml(`${part} = 0`)));
}

/** Whether `path` is `ancestor` or lies below it. */
function isUnder(path: Path, ancestor: Path): boolean {
  return ancestor.every((key, index) => path[index] === key);
}

function opensTable({ kind, path }: Statement, table: Path): boolean {
  return kind === "header" && path.length === table.length && isUnder(path, table);
}

function asTable(value: unknown): Table {
  return typeof value === "object" && value !== null ? { ...value } : {};
}

function formatKey(key: string): string {
  return /^[\w-]+$/.test(key) ? key : JSON.stringify(key);
}

function formatPairs(table: Table): string[] {
  const defined = Object.entries(table).filter(([, value]) => value !== undefined);
  return defined.map(([key, value]) => `${formatKey(key)} = ${formatValue(value)}`);
}

function formatValue(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(formatValue).join(",")}]`;
  if (value instanceof TomlDate) return value.toISOString();
  return typeof value === "object" ? `{ ${formatPairs(asTable(value)).join(", ")} }` : String(value);
}
