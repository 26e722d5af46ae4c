import {
  findNodeAtLocation,
  getNodeValue,
  type JSONPath,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { Failure } from "./errors.js";

/**
 * A settings file, edited in place. Only the bytes of the value in question change, and removing a value that was
 * just added gives the file back as it was. jsonc-parser's own `modify` would reformat the lines around it.
 */
export class JsonFile {
  constructor(public text: string) {
    this.root();
  }

  get(path: JSONPath): unknown {
    const node = findNodeAtLocation(this.root(), path);
    return node && getNodeValue(node);
  }

  /** Sets a property, or an array's element. Objects and arrays on the way are made as needed. */
  set(path: JSONPath, value: unknown): void {
    const root = this.root();
    const node = findNodeAtLocation(root, path);
    if (node) {
      if (JSON.stringify(getNodeValue(node)) === JSON.stringify(value)) return;
      this.splice(node.offset, node.length, this.written(value, this.indentAt(node.offset), this.isMultiline(node)));
      return;
    }
    const [parentPath, key = ""] = [path.slice(0, -1), path.at(-1)];
    const parent = findNodeAtLocation(root, parentPath);
    if (!parent) this.set(parentPath, typeof key === "number" ? [value] : { [key]: value });
    else if (parent.type === (typeof key === "number" ? "array" : "object")) this.append(parent, key, value);
    else throw new Failure(`its "${parentPath.join(".")}" is not ${typeof key === "number" ? "a list" : "an object"}`);
  }

  remove(path: JSONPath): void {
    const found = findNodeAtLocation(this.root(), path);
    const node = found?.parent?.type === "property" ? found.parent : found;
    if (!node?.parent) return;
    const { offset, length, children = [] } = node.parent;
    const [before, after] = [children[children.indexOf(node) - 1], children[children.indexOf(node) + 1]];
    if (before) this.splice(endOf(before), endOf(node) - endOf(before), "");
    else if (after) this.splice(node.offset, after.offset - node.offset, "");
    else this.splice(offset + 1, length - 2, "");
  }

  private append(parent: Node, key: string | number, value: unknown): void {
    const last = parent.children?.at(-1);
    const outer = this.indentAt(parent.offset);
    const isMultiline = last ? this.isMultiline(parent) : !parent.parent || this.isMultiline(this.root());
    const indent = last && this.indentAt(last.offset) !== outer ? this.indentAt(last.offset) : outer + this.unit;
    const entry = `${typeof key === "string" ? `${JSON.stringify(key)}: ` : ""}${this.written(value, indent, isMultiline)}`;
    const lead = isMultiline ? this.newline + indent : "";
    if (last) this.splice(endOf(last), 0, `,${lead || " "}${entry}`);
    else {
      const inside = this.text.slice(parent.offset + 1, endOf(parent) - 1);
      this.splice(
        parent.offset + 1,
        0,
        `${lead}${entry}${isMultiline && !inside.includes("\n") ? this.newline + outer : ""}`,
      );
    }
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
    if (error) throw new Failure(notJson(this.text, error));
    if (root?.type !== "object") throw new Failure("it is not a JSON object");
    return root;
  }
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

export function notJson(json: string, { error, offset }: ParseError): string {
  return `it is not valid JSON (${printParseErrorCode(error)} on line ${json.slice(0, offset).split("\n").length})`;
}
