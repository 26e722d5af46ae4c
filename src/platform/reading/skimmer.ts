/**
 * Reads only the projected fields of a line of JSON. The WebAssembly kernel, `wasm/skim.ts`, lists them as tokens, and
 * this file makes values of those. With `JSON.parse` alone, a first import takes 1.6 times the CPU time.
 */

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { runInThisContext } from "node:vm";
import { type Projection, RecordFilter } from "./projection.js";

type Skimmed = { readonly [key: string]: unknown };

type Kernel = {
  readonly memory: { readonly buffer: ArrayBuffer; grow(pages: number): void };
  readonly TOKENS: { readonly value: number };
  readonly FREE: { readonly value: number };
  want(node: number, key: number, length: number, rule: number, place: number): number;
  skim(line: number, lineEnd: number, root: number, plain: number, wide: number): number;
};

/** Declared here because Node's types lack `WebAssembly`. */
declare const WebAssembly: {
  Module: new (bytes: Buffer) => object;
  Instance: new (module: object) => { readonly exports: Kernel };
};

/** The kinds of token, as in `Token` of `wasm/skim.ts`. */
const CLOSE = 0;
const OPEN_OBJECT = 1;
const OPEN_ARRAY = 2;
const PLAIN = 3;
const WIDE = 4;
const JSON_TEXT = 5;
const TRUE = 6;
const FALSE = 7;

/** A token is four numbers: its kind, the position of its key in the projection, and where its text starts and ends. */
const TOKEN_LENGTH = 4;

/**
 * The codes for what the kernel does with a key. A negative code -N keeps N characters of a string, and a code of
 * `firstNode` or more is the id of a nested projection's node.
 */
const RULES = { whole: 1, unless: 2, only: 3, firstNode: 4 };
/** The id of the special node whose keys are the `texts` of all `RecordFilter`s. */
const LISTED = 0;
/**
 * What the kernel returns for a record that a `RecordFilter` rejects. Anything lower means that it could not skim the
 * line.
 */
const PASSED_OVER = 1;

/** A chunk is small enough to stay in the processor's cache, and large enough that few lines lie across two. */
const CHUNK_BYTES = 1024 * 1024;
/**
 * A line longer than this is left to `JSON.parse`. A buffer of this size is reserved, but uses no memory until a line
 * fills it.
 */
const LONGEST_SKIMMED_BYTES = 32 * 2 ** 20;
const ZERO = "0".charCodeAt(0);
const LINE_FEED = "\n".charCodeAt(0);
/** An integer with at most this many digits is exact as a double. */
const MOST_DIGITS = 15;
const PAGE_BYTES = 64 * 1024;

/** A projection, as it has been registered with the kernel. */
type Node = {
  readonly id: number;
  /** The nested projections, by the position of their key. */
  readonly children: readonly (Node | undefined)[];
  readonly build: (values: readonly unknown[]) => Skimmed;
};

class Skimmer {
  readonly chunk: Buffer;
  private readonly kernel: Kernel;
  private readonly memory: Buffer;
  private readonly tokens: Int32Array;
  /** The offset in the kernel's memory to which a line from outside the chunk is copied. */
  private readonly scratchAt: number;
  /** The offsets at which the kernel puts the plain strings that it keeps, and the others, as UTF-16. */
  private readonly plainAt: number;
  private readonly wideAt: number;
  private readonly nodes = new Map<Projection, Node>();
  /** The current line's plain strings, end to end. */
  private plain = "";
  /** The index in `tokens` of the next token to read. */
  private token = 0;

  constructor() {
    const require = createRequire(import.meta.url);
    const bytes = readFileSync(require.resolve("#skim.wasm"));
    // The exports are copied, since V8 is slow to read the frozen object that holds them.
    this.kernel = { ...new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports };
    const { memory, FREE, TOKENS } = this.kernel;
    this.scratchAt = FREE.value + CHUNK_BYTES;
    this.plainAt = this.scratchAt + LONGEST_SKIMMED_BYTES + PAGE_BYTES;
    this.wideAt = this.plainAt + LONGEST_SKIMMED_BYTES + PAGE_BYTES;
    memory.grow((this.wideAt + 2 * LONGEST_SKIMMED_BYTES) / PAGE_BYTES);
    this.memory = Buffer.from(memory.buffer);
    this.chunk = this.memory.subarray(FREE.value, this.scratchAt);
    this.tokens = new Int32Array(memory.buffer, TOKENS.value);
  }

  skim(bytes: Buffer, start: number, end: number, projection: Projection): Skimmed | null | undefined {
    if (end - start > LONGEST_SKIMMED_BYTES) return undefined;
    const root = this.registerProjection(projection);
    const isInChunk = bytes.buffer === this.memory.buffer && end < bytes.length;
    const line = isInChunk ? bytes.byteOffset + start : this.scratchAt;
    if (!isInChunk) {
      // The kernel needs a line feed after the line.
      const length = bytes.copy(this.memory, line, start, end);
      this.memory[line + length] = LINE_FEED;
    }
    const plainEnd = this.kernel.skim(line, line + end - start, root.id, this.plainAt, this.wideAt);
    if (plainEnd <= PASSED_OVER) return plainEnd === PASSED_OVER ? null : undefined;
    this.plain = this.memory.toString("latin1", this.plainAt, plainEnd);
    // The first token opens the record.
    this.token = TOKEN_LENGTH;
    try {
      return this.readObject(root);
    } catch {
      // A kept value is not valid JSON. The line goes to the plain parser, which reports it.
      return undefined;
    }
  }

  /** Builds one value from the next tokens. */
  private readValue(node: Node | undefined): unknown {
    const { tokens, token } = this;
    const start = tokens[token + 2] ?? 0;
    const end = tokens[token + 3] ?? 0;
    this.token += TOKEN_LENGTH;
    switch (tokens[token]) {
      case PLAIN:
        return this.plain.slice(start - this.plainAt, end - this.plainAt);
      case WIDE:
        return this.memory.toString("utf16le", start, end);
      case JSON_TEXT:
        return this.readWholeNumber(start, end) ?? JSON.parse(this.memory.toString("utf8", start, end));
      case OPEN_OBJECT:
        return node && this.readObject(node);
      case OPEN_ARRAY:
        return this.readArray(node);
      case TRUE:
        return true;
      case FALSE:
        return false;
      default:
        return null;
    }
  }

  private readObject({ children, build }: Node): Skimmed {
    const { tokens } = this;
    const values: unknown[] = new Array(children.length);
    while (tokens[this.token] !== CLOSE) {
      const place = tokens[this.token + 1] ?? 0;
      values[place] = this.readValue(children[place]);
    }
    this.token += TOKEN_LENGTH;
    return build(values);
  }

  private readArray(node: Node | undefined): unknown[] {
    const values: unknown[] = [];
    while (this.tokens[this.token] !== CLOSE) values.push(this.readValue(node));
    this.token += TOKEN_LENGTH;
    return values;
  }

  /**
   * Reads a positive integer straight from its digits, or returns undefined for any other text. Most numbers are
   * counts, and this is far quicker than `JSON.parse`.
   */
  private readWholeNumber(start: number, end: number): number | undefined {
    if (end - start > MOST_DIGITS || end === start || this.memory[start] === ZERO) return undefined;
    let number = 0;
    for (let at = start; at < end; at++) {
      const digit = (this.memory[at] ?? 0) - ZERO;
      if (digit < 0 || digit > 9) return undefined;
      number = number * 10 + digit;
    }
    return number;
  }

  /** Tells the kernel what to keep of a key. False if the key's hash equals that of another key of the node. */
  private addRule(node: number, key: string, rule: number, place: number): boolean {
    const keyBytes = this.memory.write(JSON.stringify(key), this.scratchAt);
    return this.kernel.want(node, this.scratchAt, keyBytes, rule, place) === 1;
  }

  private registerProjection(projection: Projection): Node {
    const known = this.nodes.get(projection);
    if (known) return known;
    const parts = Object.entries(projection);
    const children = parts.map(([, part]) =>
      typeof part === "object" && !(part instanceof RecordFilter) ? this.registerProjection(part) : undefined,
    );
    const id = RULES.firstNode + this.nodes.size;
    for (const [place, [key, part]] of parts.entries()) {
      const rule = chooseRule(part, children[place]);
      if (!this.addRule(id, key, rule, place)) throw new Error(`"${key}" cannot be told from another key`);
      if (part instanceof RecordFilter) for (const text of part.texts) this.addRule(LISTED, text, rule, 0);
    }
    const node = { id, children, build: compileRecordBuilder(Object.keys(projection)) };
    this.nodes.set(projection, node);
    return node;
  }
}

function chooseRule(part: Projection[string], child: Node | undefined): number {
  if (part instanceof RecordFilter) return RULES[part.passes];
  if (typeof part === "number") return -part;
  return child?.id ?? RULES.whole;
}

/** Projections with the same keys share a builder, so that V8 optimises it only once. */
const buildersBySource = new Map<string, Node["build"]>();

/**
 * Compiles an object literal, which gives every record one V8 layout, whatever keys it had and in whatever order.
 * Setting the keys in a loop costs a first import 8% more CPU time. The keys are nem's own, so no data reaches the
 * code.
 */
function compileRecordBuilder(keys: readonly string[]): Node["build"] {
  const fields = keys.map((key, place) => `${JSON.stringify(key)}: values[${place}]`);
  const source = `(values) => ({${fields}})`;
  const known = buildersBySource.get(source);
  if (known) return known;
  // `--disallow-code-generation-from-strings` forbids `new Function`, but not `runInThisContext`.
  const build: Node["build"] = runInThisContext(source);
  buildersBySource.set(source, build);
  // V8 changes an object's layout when a field first holds another kind of value. Building two sample records makes
  // that happen in advance.
  for (const sample of [0, undefined]) build(keys.map(() => sample));
  return build;
}

/** The thread's one skimmer. Undefined until it is first needed, and null once it has failed to start. */
let skimmer: Skimmer | null | undefined;

function getSkimmer(): Skimmer | null {
  if (skimmer !== undefined) return skimmer;
  try {
    skimmer = new Skimmer();
  } catch {
    // WebAssembly reserves 10 GB of address space, which `ulimit -v` may refuse, and `node --jitless` has no
    // WebAssembly. Lines are then left to `JSON.parse`.
    skimmer = null;
  }
  return skimmer;
}

/**
 * The projected fields of a line. Null if a `RecordFilter` rejects the record. Undefined if the caller must use
 * `JSON.parse`: the line is not one whole object, it is too long, or the skimmer cannot run here.
 */
export function skim(bytes: Buffer, start: number, end: number, projection: Projection): Skimmed | null | undefined {
  return getSkimmer()?.skim(bytes, start, end, projection);
}

let plainChunk: Buffer | undefined;

/** The buffer to read a file into. It lies in the kernel's memory, so that its lines are skimmed without a copy. */
export function chunkBuffer(): Buffer {
  const chunk = getSkimmer()?.chunk;
  if (chunk) return chunk;
  plainChunk ??= Buffer.allocUnsafe(CHUNK_BYTES);
  return plainChunk;
}
