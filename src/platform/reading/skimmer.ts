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
  skim(line: number, lineEnd: number, root: number, texts: number): number;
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
const PARSED = 4;
const TRUE = 5;
const FALSE = 6;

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

/** A chunk is small enough to stay in the processor's cache between the read and the skim. */
const CHUNK_BYTES = 512 * 1024;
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
  /** The offset at which the kernel puts the texts that it keeps. */
  private readonly textsAt: number;
  private readonly nodes = new Map<Projection, Node>();
  private texts = "";
  /** The index in `tokens` of the next token to read. */
  private token = 0;

  constructor() {
    const require = createRequire(import.meta.url);
    const bytes = readFileSync(require.resolve("#skim.wasm"));
    this.kernel = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
    const { memory, FREE, TOKENS } = this.kernel;
    this.scratchAt = FREE.value + CHUNK_BYTES;
    this.textsAt = this.scratchAt + LONGEST_SKIMMED_BYTES + PAGE_BYTES;
    memory.grow((this.textsAt + LONGEST_SKIMMED_BYTES) / PAGE_BYTES);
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
    const textsEnd = this.kernel.skim(line, line + end - start, root.id, this.textsAt);
    if (textsEnd <= PASSED_OVER) return textsEnd === PASSED_OVER ? null : undefined;
    this.texts = this.memory.toString("latin1", this.textsAt, textsEnd);
    this.token = 0;
    try {
      const record = this.readValue(root);
      return isRecord(record) ? record : undefined;
    } catch {
      // A kept value is not valid JSON. The line goes to the plain parser, which reports it.
      return undefined;
    }
  }

  /**
   * Builds one value from the next tokens. A token is two numbers: first `8 * position + kind`, where the position is
   * its key's in the projection, and then the offset at which its text ends.
   */
  private readValue(node: Node | undefined): unknown {
    const { tokens, textsAt } = this;
    const at = this.token;
    this.token += 2;
    const kind = (tokens[at] ?? 0) % 8;
    if (kind === PLAIN || kind === PARSED) {
      // The texts lie end to end, so this one starts where the previous token's ends.
      const start = tokens[at - 1] ?? 0;
      const end = tokens[at + 1] ?? 0;
      // A plain string needs only its quotes cut off.
      if (kind === PLAIN) return this.texts.slice(start + 1 - textsAt, end - 1 - textsAt);
      return this.readWholeNumber(start, end) ?? JSON.parse(this.memory.toString("utf8", start, end));
    }
    if (kind === TRUE) return true;
    if (kind === FALSE) return false;
    if (!node || (kind !== OPEN_OBJECT && kind !== OPEN_ARRAY)) return null;

    const values: unknown[] = kind === OPEN_ARRAY ? [] : new Array(node.children.length);
    for (let next = tokens[this.token] ?? 0; next !== CLOSE; next = tokens[this.token] ?? 0) {
      if (kind === OPEN_ARRAY) values.push(this.readValue(node));
      else values[next >> 3] = this.readValue(node.children[next >> 3]);
    }
    this.token += 2;
    return kind === OPEN_ARRAY ? values : node.build(values);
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

/**
 * Compiles an object literal, which gives every record one V8 layout, whatever keys it had and in whatever order.
 * Setting the keys in a loop costs a first import 8% more CPU time. The keys are nem's own, so no data reaches the
 * code.
 */
function compileRecordBuilder(keys: readonly string[]): Node["build"] {
  const fields = keys.map((key, place) => `${JSON.stringify(key)}: values[${place}]`);
  // `--disallow-code-generation-from-strings` forbids `new Function`, but not `runInThisContext`.
  const build: Node["build"] = runInThisContext(`(values) => ({${fields}})`);
  // V8 changes an object's layout when a field first holds another kind of value. Building two sample records makes
  // that happen in advance.
  for (const sample of [0, undefined]) build(keys.map(() => sample));
  return build;
}

function isRecord(value: unknown): value is Skimmed {
  return typeof value === "object" && value !== null && !Array.isArray(value);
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
