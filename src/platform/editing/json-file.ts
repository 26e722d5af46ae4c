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

/** The text of a file that sets nothing. */
export const NO_SETTINGS = "{}\n";

/** A property by its name, an element by its index, or a property by its position, for a name that is there twice. */
type Step = string | number | { readonly position: number };

export type JsonPath = readonly Step[];

/** A string, a mark, a comment or a stretch of white space. */
type Token = { readonly text: string };

/**
 * A settings file, edited in place. Only the bytes of the value in question change, no comment is removed, and removing
 * a value that was just added gives the file back as it was. jsonc-parser's own `modify` would reformat the lines around it.
 */
export class JsonFile {
  constructor(public text: string) {
    this.root();
  }

  /** For a file that may be absent, or hold only white space, comments or `null`. It is then given an empty object. */
  static openOrBegin(given: string | null): JsonFile {
    const text = given ?? "";
    const root = parseTree(text.replace(/^\ufeff/, " "));
    if (root?.type === "null") return new JsonFile(`${text.slice(0, root.offset)}{}${text.slice(endOf(root))}`);
    if (root) return new JsonFile(text);
    const newline = text.includes("\r\n") ? "\r\n" : "\n";
    return new JsonFile(`${text}${/^\ufeff?$|\n$/.test(text) ? "" : newline}{}${newline}`);
  }

  /** An object's keys in the order of the file, with their repeats. */
  listKeys(path: JsonPath): string[] {
    const node = nodeAt(this.root(), path);
    return node?.type === "object" ? (node.children ?? []).map(({ children }) => children?.[0]?.value) : [];
  }

  get(path: JsonPath): unknown {
    const node = nodeAt(this.root(), path);
    return node && getNodeValue(node);
  }

  /** A value as it is written. */
  getSource(path: JsonPath): string | undefined {
    const node = nodeAt(this.root(), path);
    return node && this.text.slice(node.offset, endOf(node));
  }

  setSource(path: JsonPath, source: string): void {
    const node = nodeAt(this.root(), path);
    if (node) this.splice(node.offset, node.length, source);
  }

  /** The first thing in it that is not plain JSON, in words. */
  findNonStandardSyntax({ allowComments = false } = {}): string | undefined {
    const found: string[] = [];
    let commaLine = 0;
    visit(this.text.replace(/^\ufeff/, " "), {
      onSeparator: (_character, _offset, _length, line) => {
        commaLine = line;
      },
      onComment: (_offset, _length, line) => allowComments || found.push(`a comment on line ${line + 1}`),
      // The constructor has refused every other error.
      onError: () => found.push(`a trailing comma on line ${commaLine + 1}`),
    });
    return found[0];
  }

  /** Sets a property, or an array's element. Objects and arrays on the way are made as needed. Undefined removes it. */
  set(path: JsonPath, value: unknown): void {
    if (value === undefined) {
      this.remove(path);
      return;
    }
    const root = this.root();
    const node = nodeAt(root, path);
    if (node) {
      if (JSON.stringify(getNodeValue(node)) === JSON.stringify(value)) return;
      this.splice(node.offset, node.length, this.written(value, this.indentAt(node.offset), this.isMultiline(node)));
      return;
    }
    const parentPath = path.slice(0, -1);
    const key = path.at(-1) ?? "";
    if (typeof key === "object") throw new RangeError(`there is no property at position ${key.position}`);
    const parent = nodeAt(root, parentPath);
    if (!parent) this.set(parentPath, typeof key === "number" ? [value] : { [key]: value });
    else if (parent.type === (typeof key === "number" ? "array" : "object")) this.append(parent, key, value);
    else throw new Failure(`its "${parentPath.join(".")}" is not ${typeof key === "number" ? "a list" : "an object"}`);
  }

  /** Like `set`, and keeps the comments inside the old value. In a list, they stay beside the elements that stay. */
  replace(path: JsonPath, value: unknown): void {
    const node = nodeAt(this.root(), path);
    if (!node || !this.hasComments(path)) this.set(path, value);
    else if (node.type === "array" && Array.isArray(value)) this.replaceElements(path, getNodeValue(node), value);
    else {
      const lead = this.newline + this.indentAt(node.offset);
      const comments = this.tokensIn(node.offset, endOf(node)).filter(isComment);
      const keyStart = node.parent?.type === "property" ? node.parent.offset : node.offset;
      // The comments go above the key, unless they would so pass one that follows it.
      const start = this.tokensIn(keyStart, node.offset).some(isComment) ? node.offset : keyStart;
      this.splice(node.offset, node.length, this.written(value, this.indentAt(node.offset), true));
      this.splice(start, 0, comments.map(({ text }) => text + lead).join(""));
    }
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
    const found = nodeAt(this.root(), path);
    const node = found?.parent?.type === "property" ? found.parent : found;
    if (!node?.parent) return;
    const { offset, length, children = [] } = node.parent;
    const before = children[children.indexOf(node) - 1];
    const after = children[children.indexOf(node) + 1];
    const start = before ? endOf(before) : offset + 1;
    const end = after ? after.offset : offset + length - 1;
    if (this.tokensIn(start, end).some(isComment)) this.removeAmongComments(node, start, end);
    else if (before) this.splice(start, endOf(node) - start, "");
    else if (after) this.splice(node.offset, end - node.offset, "");
    else this.splice(start, end - start, "");
  }

  /** Removes an entry and one comma, and keeps the comments in and around it. Its neighbours lie outside the range. */
  private removeAmongComments(node: Node, start: number, end: number): void {
    const lead = this.newline + this.indentAt(node.offset);
    const inner = this.tokensIn(node.offset, endOf(node)).filter(isComment);
    const earlier = this.tokensIn(start, node.offset);
    const later = this.tokensIn(endOf(node), end);
    const comma = later.find(isComma) ?? earlier.find(isComma);
    const join = (tokens: readonly Token[]): string => tokens.map((one) => (one === comma ? "" : one.text)).join("");
    const lastMark = earlier.findLastIndex((token) => token !== comma && token.text.trim() !== "");
    const head = join(earlier.slice(0, lastMark + 1)) + inner.map(({ text }) => lead + text).join("");
    const tail = join(later);
    const lastKept = [...earlier, ...inner].findLast(isComment);
    const needsNewline = lastKept?.text.startsWith("//") && !/^[ \t]*\r?\n/.test(tail);
    this.splice(start, end - start, head + (needsNewline ? lead + tail.trimStart() : tail));
  }

  /** Whether the file, or a value in it, holds a comment. */
  hasComments(path?: JsonPath): boolean {
    const node = path && nodeAt(this.root(), path);
    return this.tokensIn(node?.offset ?? 0, node ? endOf(node) : this.text.length).some(isComment);
  }

  private tokensIn(start: number, end: number): Token[] {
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
    const outer = this.indentAt(parent.offset);
    const isMultiline = last ? this.isMultiline(parent) : !parent.parent || this.isMultiline(this.root());
    const indent = last && this.indentAt(last.offset) !== outer ? this.indentAt(last.offset) : outer + this.unit;
    const entry = `${typeof key === "string" ? `${JSON.stringify(key)}: ` : ""}${this.written(value, indent, isMultiline)}`;
    const lead = isMultiline ? this.newline + indent : "";
    if (last) this.appendAfter(last, parent, `${lead || " "}${entry}`);
    else {
      const inside = this.text.slice(parent.offset + 1, endOf(parent) - 1);
      this.splice(
        parent.offset + 1,
        0,
        `${lead}${entry}${isMultiline && /^[ \t]*$/.test(inside) ? this.newline + outer : ""}`,
      );
    }
  }

  /** A comment at the end of the last entry's line is about that entry, so the new one goes after it. */
  private appendAfter(last: Node, parent: Node, entry: string): void {
    const following = this.tokensIn(endOf(last), endOf(parent) - 1);
    const lineEnd = following.findIndex(({ text }) => /^[\r\n]/.test(text));
    const line = following.slice(0, Math.max(lineEnd, 0));
    const remark = line.slice(0, line.findLastIndex(isComment) + 1);
    const remarkText = remark.map(({ text }) => text).join("");
    const added = remark.some(isComma) ? `${remarkText}${entry},` : `,${remarkText}${entry}`;
    this.splice(endOf(last), remarkText.length, added);
  }

  private written(value: unknown, indent: string, isMultiline: boolean): string {
    return JSON.stringify(value, null, isMultiline ? this.unit : "").replaceAll("\n", this.newline + indent);
  }

  private get unit(): string {
    return /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? "  ";
  }

  private get newline(): string {
    return this.text.includes("\r\n") ? "\r\n" : "\n";
  }

  private indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
  }

  private isMultiline(node: Node): boolean {
    return this.text.slice(node.offset, endOf(node)).includes("\n");
  }

  private splice(offset: number, length: number, text: string): void {
    this.text = this.text.slice(0, offset) + text + this.text.slice(offset + length);
  }

  private root(): Node {
    const errors: ParseError[] = [];
    // A byte order mark is blanked and not dropped, so that offsets stay true.
    const root = parseTree(this.text.replace(/^\ufeff/, " "), errors, { allowTrailingComma: true });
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

/** Of two properties with one name the last counts, as in `JSON.parse`. jsonc-parser's own search takes the first. */
function nodeAt(root: Node, path: JsonPath): Node | undefined {
  return path.reduce<Node | undefined>((node, key) => {
    if (typeof key === "object")
      return node?.type === "object" ? node.children?.[key.position]?.children?.[1] : undefined;
    if (node?.type !== (typeof key === "number" ? "array" : "object")) return undefined;
    return typeof key === "number"
      ? node.children?.[key]
      : node.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1];
  }, root);
}

function endOf(node: Node): number {
  return node.offset + node.length;
}
