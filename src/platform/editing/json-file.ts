/** Edits a JSON settings file in place, and keeps its layout and its comments. */

import {
  createScanner,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  visit,
} from "jsonc-parser";
import { describeJsonError, Failure } from "../errors.js";

/** The text of an empty settings file. */
export const NO_SETTINGS = "{}\n";

/**
 * One step of a path: a property's name, an array index, or a property's position, which is needed when an object has
 * the same name twice.
 */
type Step = string | number | { readonly position: number };

export type JsonPath = readonly Step[];

/** A string, a punctuation mark, a comment or a stretch of white space. */
type Token = { readonly text: string };

/**
 * A settings file, edited in place. Only the bytes of the value in question change, no comment is removed, and removing
 * a value that was just added gives the file back as it was. jsonc-parser's own `modify` would reformat the lines
 * around it.
 */
export class JsonFile {
  constructor(public text: string) {
    this.parse();
  }

  /**
   * Opens a file that may be absent, or hold only white space, comments or `null`. Such a file is given an empty
   * object.
   */
  static openOrBegin(given: string | null): JsonFile {
    const text = given ?? "";
    const root = parseTree(blankByteOrderMark(text));
    if (root?.type === "null") return new JsonFile(`${text.slice(0, root.offset)}{}${text.slice(endOffset(root))}`);
    if (root) return new JsonFile(text);
    const newline = text.includes("\r\n") ? "\r\n" : "\n";
    const endsAtLineStart = /^\ufeff?$|\n$/.test(text);
    return new JsonFile(`${text}${endsAtLineStart ? "" : newline}{}${newline}`);
  }

  /** An object's keys in the order of the file, including any duplicates. */
  listKeys(path: JsonPath): string[] {
    const node = findNode(this.parse(), path);
    return node?.type === "object" ? (node.children ?? []).map(({ children }) => children?.[0]?.value) : [];
  }

  get(path: JsonPath): unknown {
    const node = findNode(this.parse(), path);
    return node && getNodeValue(node);
  }

  /** The text of a value, exactly as it is written in the file. */
  getSource(path: JsonPath): string | undefined {
    const node = findNode(this.parse(), path);
    return node && this.text.slice(node.offset, endOffset(node));
  }

  setSource(path: JsonPath, source: string): void {
    const node = findNode(this.parse(), path);
    if (node) this.splice(node.offset, node.length, source);
  }

  /** Describes the first comment or trailing comma in the file. Undefined for plain JSON. */
  findNonStandardSyntax({ allowComments = false } = {}): string | undefined {
    const found: string[] = [];
    let commaLine = 0;
    visit(blankByteOrderMark(this.text), {
      onSeparator: (_character, _offset, _length, line) => {
        commaLine = line;
      },
      onComment: (_offset, _length, line) => {
        if (!allowComments) found.push(`a comment on line ${line + 1}`);
      },
      // The constructor throws for any other syntax error, so this one is a trailing comma.
      onError: () => found.push(`a trailing comma on line ${commaLine + 1}`),
    });
    return found[0];
  }

  /**
   * Sets a property or an array's element, creating any missing parents. A `value` of undefined removes the property or
   * element.
   */
  set(path: JsonPath, value: unknown): void {
    if (value === undefined) {
      this.remove(path);
      return;
    }
    const root = this.parse();
    const node = findNode(root, path);
    if (node) {
      if (JSON.stringify(getNodeValue(node)) === JSON.stringify(value)) return;
      this.splice(
        node.offset,
        node.length,
        this.serialise(value, this.readIndent(node.offset), this.isMultiline(node)),
      );
      return;
    }
    const parentPath = path.slice(0, -1);
    const key = path.at(-1) ?? "";
    if (typeof key === "object") throw new RangeError(`there is no property at position ${key.position}`);
    const parent = findNode(root, parentPath);
    const isIndex = typeof key === "number";
    if (!parent) this.set(parentPath, isIndex ? [value] : { [key]: value });
    else if (parent.type === (isIndex ? "array" : "object")) this.append(parent, key, value);
    else throw new Failure(`its "${parentPath.join(".")}" is not ${isIndex ? "a list" : "an object"}`);
  }

  /**
   * Like `set`, but keeps the comments inside the old value. In an array, each element that is kept also keeps its
   * comments beside it.
   */
  replace(path: JsonPath, value: unknown): void {
    const node = findNode(this.parse(), path);
    if (!node || !this.hasComments(path)) this.set(path, value);
    else if (node.type === "array" && Array.isArray(value)) this.replaceElements(path, getNodeValue(node), value);
    else this.replaceBelowComments(node, value);
  }

  /** Replaces a value, and moves the comments that were inside it to lines of their own above it. */
  private replaceBelowComments(node: Node, value: unknown): void {
    const lead = this.newline + this.readIndent(node.offset);
    const comments = this.listTokens(node.offset, endOffset(node)).filter(isComment);
    const keyStart = node.parent?.type === "property" ? node.parent.offset : node.offset;
    // The comments go above the key. If there is already a comment between the key and the value, they go after that
    // comment, to keep their order.
    const start = this.listTokens(keyStart, node.offset).some(isComment) ? node.offset : keyStart;
    this.splice(node.offset, node.length, this.serialise(value, this.readIndent(node.offset), true));
    this.splice(start, 0, comments.map(({ text }) => text + lead).join(""));
  }

  private replaceElements(path: JsonPath, old: readonly unknown[], wanted: readonly unknown[]): void {
    let kept = 0;
    for (const element of old) {
      if (kept < wanted.length && element === wanted[kept]) kept++;
      else this.remove([...path, kept]);
    }
    for (let index = kept; index < wanted.length; index++) this.set([...path, index], wanted[index]);
  }

  remove(path: JsonPath): void {
    const found = findNode(this.parse(), path);
    const node = found?.parent?.type === "property" ? found.parent : found;
    if (!node?.parent) return;
    const { offset, length, children = [] } = node.parent;
    const before = children[children.indexOf(node) - 1];
    const after = children[children.indexOf(node) + 1];
    const start = before ? endOffset(before) : offset + 1;
    const end = after ? after.offset : offset + length - 1;
    if (this.listTokens(start, end).some(isComment)) this.removeAmongComments(node, start, end);
    else if (before) this.splice(start, endOffset(node) - start, "");
    else if (after) this.splice(node.offset, end - node.offset, "");
    else this.splice(start, end - start, "");
  }

  /**
   * Removes an entry and one comma, and keeps the comments in and around the entry. `start` and `end` bound all the
   * text between the previous entry and the next.
   */
  private removeAmongComments(node: Node, start: number, end: number): void {
    const lead = this.newline + this.readIndent(node.offset);
    const inner = this.listTokens(node.offset, endOffset(node)).filter(isComment);
    const earlier = this.listTokens(start, node.offset);
    const later = this.listTokens(endOffset(node), end);
    const comma = later.find(isComma) ?? earlier.find(isComma);
    const joinWithoutComma = (tokens: readonly Token[]): string =>
      tokens
        .filter((token) => token !== comma)
        .map(({ text }) => text)
        .join("");
    const lastVisible = earlier.findLastIndex((token) => token !== comma && token.text.trim() !== "");
    const innerLines = inner.map(({ text }) => lead + text).join("");
    const head = joinWithoutComma(earlier.slice(0, lastVisible + 1)) + innerLines;
    const tail = joinWithoutComma(later);
    const lastKept = [...earlier, ...inner].findLast(isComment);
    // A `//` comment would swallow whatever followed it on its line.
    const needsNewline = lastKept?.text.startsWith("//") && !/^[ \t]*\r?\n/.test(tail);
    this.splice(start, end - start, head + (needsNewline ? lead + tail.trimStart() : tail));
  }

  /** Whether the file, or a value in it, holds a comment. */
  hasComments(path?: JsonPath): boolean {
    const node = path && findNode(this.parse(), path);
    return this.listTokens(node?.offset ?? 0, node ? endOffset(node) : this.text.length).some(isComment);
  }

  private listTokens(start: number, end: number): Token[] {
    const range = this.text.slice(start, end);
    const scanner = createScanner(range);
    const tokens: Token[] = [];
    while (scanner.getPosition() < range.length) {
      scanner.scan();
      tokens.push({ text: range.slice(scanner.getTokenOffset(), scanner.getPosition()) });
    }
    return tokens;
  }

  private append(parent: Node, key: string | number, value: unknown): void {
    const last = parent.children?.at(-1);
    const outer = this.readIndent(parent.offset);
    // An empty object or array follows the layout of the whole file. An empty top-level object gets a line for each
    // entry.
    const isMultiline = last ? this.isMultiline(parent) : !parent.parent || this.isMultiline(this.parse());
    const siblingIndent = last ? this.readIndent(last.offset) : outer;
    const indent = siblingIndent === outer ? outer + this.indentUnit : siblingIndent;
    const label = typeof key === "string" ? `${JSON.stringify(key)}: ` : "";
    const entry = label + this.serialise(value, indent, isMultiline);
    const lead = isMultiline ? this.newline + indent : "";
    if (last) {
      this.appendAfter(last, parent, `${lead || " "}${entry}`);
      return;
    }
    const inside = this.text.slice(parent.offset + 1, endOffset(parent) - 1);
    const breaksBeforeClose = isMultiline && /^[ \t]*$/.test(inside);
    const trail = breaksBeforeClose ? this.newline + outer : "";
    this.splice(parent.offset + 1, 0, lead + entry + trail);
  }

  /**
   * Adds an entry after the last. A comment at the end of the last entry's line is about that entry, and stays with it.
   */
  private appendAfter(last: Node, parent: Node, entry: string): void {
    const following = this.listTokens(endOffset(last), endOffset(parent) - 1);
    const lineEnd = following.findIndex(({ text }) => /^[\r\n]/.test(text));
    const line = following.slice(0, Math.max(lineEnd, 0));
    const remark = line.slice(0, line.findLastIndex(isComment) + 1);
    const remarkText = remark.map(({ text }) => text).join("");
    const added = remark.some(isComma) ? `${remarkText}${entry},` : `,${remarkText}${entry}`;
    this.splice(endOffset(last), remarkText.length, added);
  }

  private serialise(value: unknown, indent: string, isMultiline: boolean): string {
    return JSON.stringify(value, null, isMultiline ? this.indentUnit : "").replaceAll("\n", this.newline + indent);
  }

  /** One level of indentation, as the file has it. */
  private get indentUnit(): string {
    return /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? "  ";
  }

  private get newline(): string {
    return this.text.includes("\r\n") ? "\r\n" : "\n";
  }

  private readIndent(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
  }

  private isMultiline(node: Node): boolean {
    return this.text.slice(node.offset, endOffset(node)).includes("\n");
  }

  private splice(offset: number, length: number, text: string): void {
    this.text = this.text.slice(0, offset) + text + this.text.slice(offset + length);
  }

  /** Parses the text as it now is. Throws a `Failure` unless it is a JSON object. */
  private parse(): Node {
    const errors: ParseError[] = [];
    const root = parseTree(blankByteOrderMark(this.text), errors, { allowTrailingComma: true });
    const [error] = errors;
    if (error) throw new Failure(describeJsonError(this.text, error.offset, printParseErrorCode(error.error)));
    if (root?.type !== "object") throw new Failure("it is not a JSON object");
    return root;
  }
}

function isComment({ text }: Token): boolean {
  return text.startsWith("/");
}

function isComma({ text }: Token): boolean {
  return text === ",";
}

function findNode(root: Node, path: JsonPath): Node | undefined {
  let node: Node | undefined = root;
  for (const step of path) node = node && findChild(node, step);
  return node;
}

/**
 * The node that one step of a path leads to. A property's node has two children, its name and its value, and the value
 * is returned.
 */
function findChild({ type, children = [] }: Node, step: Step): Node | undefined {
  if (typeof step === "number") return type === "array" ? children[step] : undefined;
  if (type !== "object") return undefined;
  if (typeof step === "object") return children[step.position]?.children?.[1];
  // Of two properties with one name the last counts, as in `JSON.parse`. jsonc-parser's own search takes the first.
  return children.findLast((property) => property.children?.[0]?.value === step)?.children?.[1];
}

/**
 * The parser rejects a byte order mark. The mark is replaced with a space, and not dropped, so that offsets stay
 * correct.
 */
function blankByteOrderMark(text: string): string {
  return text.replace(/^\ufeff/, " ");
}

function endOffset(node: Node): number {
  return node.offset + node.length;
}
