/**
 * Reads only the projected fields of a line of JSON. `wasm/skim.ts` finds them, and this makes values of them.
 * With `JSON.parse` alone, a first import takes 1.6 times the CPU time.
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

/** Node's types leave it to the browser's. */
declare const WebAssembly: {
  Module: new (bytes: Buffer) => object;
  Instance: new (module: object) => { readonly exports: Kernel };
};

/** The kernel's kinds of token, and its rules. */
const [CLOSE, OPEN_OBJECT, OPEN_ARRAY, PLAIN, PARSED, TRUE, FALSE] = [0, 1, 2, 3, 4, 5, 6];
const RULES = { whole: 1, unless: 2, only: 3, firstNode: 4 };
const [LISTED, PASSED_OVER] = [0, 1];

/** Small enough to stay in the processor's cache between the read and the skim. */
const CHUNK_BYTES = 512 * 1024;
/** A longer line is left to the plain parser. Memory that no line has reached costs nothing. */
const LONGEST_BYTES = 32 * 2 ** 20;
const [ZERO, MOST_DIGITS] = ["0".charCodeAt(0), 15];
const PAGE_BYTES = 64 * 1024;

type Node = {
  readonly id: number;
  /** By place. */
  readonly children: readonly (Node | undefined)[];
  readonly build: (values: readonly unknown[]) => Skimmed;
};

class Skimmer {
  readonly chunk: Buffer;
  private readonly kernel: Kernel;
  private readonly memory: Buffer;
  private readonly tokens: Int32Array;
  /** Where a line from outside the chunk is copied to, and where the kernel puts the texts that it keeps. */
  private readonly spareAt: number;
  private readonly textsAt: number;
  private readonly nodes = new Map<Projection, Node>();
  private texts = "";
  private token = 0;

  constructor() {
    const require = createRequire(import.meta.url);
    const bytes = readFileSync(require.resolve("#skim.wasm"));
    this.kernel = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
    const { memory, FREE, TOKENS } = this.kernel;
    this.spareAt = FREE.value + CHUNK_BYTES;
    this.textsAt = this.spareAt + LONGEST_BYTES + PAGE_BYTES;
    memory.grow((this.textsAt + LONGEST_BYTES) / PAGE_BYTES);
    this.memory = Buffer.from(memory.buffer);
    this.chunk = this.memory.subarray(FREE.value, this.spareAt);
    this.tokens = new Int32Array(memory.buffer, TOKENS.value);
  }

  skim(bytes: Buffer, start: number, end: number, projection: Projection): Skimmed | null | undefined {
    if (end - start > LONGEST_BYTES) return undefined;
    const root = this.nodeOf(projection);
    const isInChunk = bytes.buffer === this.memory.buffer && end < bytes.length;
    const line = isInChunk ? bytes.byteOffset + start : this.spareAt;
    if (!isInChunk) this.memory[line + bytes.copy(this.memory, line, start, end)] = "\n".charCodeAt(0);
    const textsEnd = this.kernel.skim(line, line + end - start, root.id, this.textsAt);
    if (textsEnd <= PASSED_OVER) return textsEnd === PASSED_OVER ? null : undefined;
    this.texts = this.memory.toString("latin1", this.textsAt, textsEnd);
    this.token = 0;
    try {
      const record = this.value(root);
      return isRecord(record) ? record : undefined;
    } catch {
      // A kept value is not JSON.
      return undefined;
    }
  }

  private value(node: Node | undefined): unknown {
    const { tokens, textsAt } = this;
    const at = this.token;
    this.token += 2;
    const kind = (tokens[at] ?? 0) % 8;
    if (kind === PLAIN || kind === PARSED) {
      const [start, end] = [tokens[at - 1] ?? 0, tokens[at + 1] ?? 0];
      return kind === PLAIN
        ? this.texts.slice(start + 1 - textsAt, end - 1 - textsAt)
        : (this.wholeNumber(start, end) ?? JSON.parse(this.memory.toString("utf8", start, end)));
    }
    if (!node || (kind !== OPEN_OBJECT && kind !== OPEN_ARRAY))
      return kind === TRUE ? true : kind === FALSE ? false : null;
    const values: unknown[] = kind === OPEN_ARRAY ? [] : new Array(node.children.length);
    for (let next = tokens[this.token] ?? 0; next !== CLOSE; next = tokens[this.token] ?? 0) {
      if (kind === OPEN_ARRAY) values.push(this.value(node));
      else values[next >> 3] = this.value(node.children[next >> 3]);
    }
    this.token += 2;
    return kind === OPEN_ARRAY ? values : node.build(values);
  }

  /** Most numbers are counts, and reading their digits here is far quicker than making a text of them. */
  private wholeNumber(start: number, end: number): number | undefined {
    if (end - start > MOST_DIGITS || end === start || this.memory[start] === ZERO) return undefined;
    let number = 0;
    for (let at = start; at < end; at++) {
      const digit = (this.memory[at] ?? 0) - ZERO;
      if (digit < 0 || digit > 9) return undefined;
      number = number * 10 + digit;
    }
    return number;
  }

  private want(node: number, key: string, rule: number, place: number): boolean {
    return (
      this.kernel.want(node, this.spareAt, this.memory.write(JSON.stringify(key), this.spareAt), rule, place) === 1
    );
  }

  private nodeOf(projection: Projection): Node {
    const known = this.nodes.get(projection);
    if (known) return known;
    const parts = Object.entries(projection);
    const children = parts.map(([, part]) =>
      typeof part === "object" && !(part instanceof RecordFilter) ? this.nodeOf(part) : undefined,
    );
    const id = RULES.firstNode + this.nodes.size;
    for (const [place, [key, part]] of parts.entries()) {
      const rule =
        part instanceof RecordFilter
          ? RULES[part.passes]
          : typeof part === "number"
            ? -part
            : (children[place]?.id ?? RULES.whole);
      if (!this.want(id, key, rule, place)) throw new Error(`"${key}" cannot be told from another key`);
      if (part instanceof RecordFilter) for (const text of part.texts) this.want(LISTED, text, rule, 0);
    }
    const node = { id, children, build: recordBuilder(Object.keys(projection)) };
    this.nodes.set(projection, node);
    return node;
  }
}

/**
 * An object literal gives every record one layout, whatever keys it had and in whatever order. Setting the keys in a
 * loop costs a first import 8% more CPU time. The keys are nem's own.
 */
function recordBuilder(keys: readonly string[]): Node["build"] {
  const fields = keys.map((key, place) => `${JSON.stringify(key)}: values[${place}]`);
  // Node can be told to forbid `new Function`, but not this.
  const build: Node["build"] = runInThisContext(`(values) => ({${fields}})`);
  // Having once held a number, no field changes the layout later.
  for (const sample of [0, undefined]) build(keys.map(() => sample));
  return build;
}

function isRecord(value: unknown): value is Skimmed {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Null once it has failed to start. */
let skimmer: Skimmer | null | undefined;

function startedSkimmer(): Skimmer | null {
  if (skimmer !== undefined) return skimmer;
  try {
    skimmer = new Skimmer();
  } catch {
    // WebAssembly reserves 10 GB of addresses, which `ulimit -v` may refuse, and `node --jitless` has none at all.
    skimmer = null;
  }
  return skimmer;
}

/**
 * Null if a filter holds the record back. Undefined if the line is for the plain parser: it is not one whole object,
 * it is too long, or the skimmer cannot run here.
 */
export function skim(bytes: Buffer, start: number, end: number, projection: Projection): Skimmed | null | undefined {
  return startedSkimmer()?.skim(bytes, start, end, projection);
}

let plainChunk: Buffer | undefined;

/** The buffer to read a file into. What lies in it is skimmed with no copy. */
export function chunkBuffer(): Buffer {
  const chunk = startedSkimmer()?.chunk;
  if (chunk) return chunk;
  plainChunk ??= Buffer.allocUnsafe(CHUNK_BYTES);
  return plainChunk;
}
