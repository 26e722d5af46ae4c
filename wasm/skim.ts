/**
 * AssemblyScript, compiled to `dist/skim.wasm` and driven by `src/platform/reading/skimmer.ts`.
 *
 * It walks one line of JSON and lists where the wanted fields lie. Nine tenths of a transcript are strings that
 * nem never reads, and finding their ends 16 bytes at a time is far quicker than parsing them.
 */

/** A rule says what to keep of a value: nothing (0), all (1), so many characters (below 0), or the fields of a node. */
const DROP = 0;
/** These two keep a string, but pass over the whole record if the string is, or is not, one that was listed. */
const UNLESS = 2;
const ONLY = 3;
const FIRST_NODE = 4;
/** Such strings are listed as the keys of this node. */
const LISTED = 0;

/** The kinds of token. A `Plain` string is ASCII with no escapes, and `Json` is anything that needs a parser. */
enum Token {
  Close = 0,
  OpenObject = 1,
  OpenArray = 2,
  Plain = 3,
  Json = 4,
  True = 5,
  False = 6,
  Null = 7,
}

/** Open addressing. A slot holds the hash of a node and a key, that key's rule, and its place among the node's keys. */
const SLOTS = 2048;
const SLOT_BYTES = 12;
const TABLE = memory.data(SLOTS * SLOT_BYTES, 4);

/** A token is two numbers: its place times 8 plus its kind, and where its text ends. The texts lie end to end. */
const MOST_TOKENS = 8192;
export const TOKENS = memory.data(MOST_TOKENS * 8, 4);
/** What lies above this is for the caller to divide. */
export const FREE: usize = 128 * 1024;

const DEEPEST = 200;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const CLOSE_BRACKET = 0x5d;

let end: usize = 0;
let out: usize = 0;
let tokens = 0;
let isPassedOver = false;

/** Gives a rule to a quoted key. False if it cannot be told from another key of the node. */
export function want(node: i32, key: usize, length: usize, rule: i32, place: i32): bool {
  const hash = hashOf(node, key, key + length);
  const slot = slotOf(hash);
  if (load<u32>(slot) === hash) return false;
  store<u32>(slot, hash);
  store<i32>(slot, rule, 4);
  store<i32>(slot, place, 8);
  return true;
}

/**
 * A line feed must follow the line. Returns where the texts end, 1 for a record that is passed over, or 0 if the
 * line is not one whole object.
 */
export function skim(line: usize, lineEnd: usize, root: i32, texts: usize): usize {
  end = lineEnd;
  out = texts;
  tokens = 0;
  isPassedOver = false;
  const after: usize = byteAt(line) === OPEN_BRACE ? value(line, root, 0, 0) : 0;
  if (isPassedOver) return byteAt(end - 1) === CLOSE_BRACE ? 1 : 0;
  return after !== 0 && pastSpace(after) === end && tokens <= MOST_TOKENS ? out : 0;
}

// Each function below takes where something starts, and returns where it ends, or 0 if it is malformed.

function value(at: usize, rule: i32, place: i32, depth: i32): usize {
  const first = byteAt(at);
  const isNested = (first | 0x20) === OPEN_BRACE;
  if (rule >= FIRST_NODE && isNested) {
    if (depth > DEEPEST) return 0;
    emit(first === OPEN_BRACE ? Token.OpenObject : Token.OpenArray, place);
    const after = first === OPEN_BRACE ? object(at, rule, depth) : array(at, rule, depth);
    emit(Token.Close, 0);
    return after;
  }
  const after = first === QUOTE ? pastString(at) : isNested ? pastNested(at) : pastScalar(at);
  if (after === 0 || rule === DROP) return after;
  if (first === QUOTE && (rule === UNLESS || rule === ONLY)) {
    const listedBy = load<i32>(slotOf(hashOf(LISTED, at, after)), 4);
    isPassedOver = rule === UNLESS ? listedBy === UNLESS : listedBy !== ONLY;
    if (isPassedOver) return 0;
  }
  if (first === QUOTE) keepString(at, rule > DROP ? after - 1 : pastCharacters(at + 1, after - 1, -rule), place);
  // Where only the start of a text is wanted, anything else is of no use.
  else if (rule < DROP || (after - at === 4 && load<u32>(at) === 0x6c6c756e)) emit(Token.Null, place);
  else if (after - at === 4 && load<u32>(at) === 0x65757274) emit(Token.True, place);
  else if (after - at === 5 && first === 0x66 && load<u32>(at + 1) === 0x65736c61) emit(Token.False, place);
  else {
    copy(at, after);
    emit(Token.Json, place);
  }
  return after;
}

function object(start: usize, node: i32, depth: i32): usize {
  let at = pastSpace(start + 1);
  if (byteAt(at) === CLOSE_BRACE) return at + 1;
  while (byteAt(at) === QUOTE) {
    const keyEnd = pastString(at);
    if (keyEnd === 0 || byteAt(pastSpace(keyEnd)) !== COLON) return 0;
    const slot = slotOf(hashOf(node, at, keyEnd));
    at = value(pastSpace(pastSpace(keyEnd) + 1), load<i32>(slot, 4), load<i32>(slot, 8), depth + 1);
    if (at === 0) return 0;
    at = pastSpace(at);
    if (byteAt(at) !== COMMA) return byteAt(at) === CLOSE_BRACE ? at + 1 : 0;
    at = pastSpace(at + 1);
  }
  return 0;
}

/** A node's fields are wanted of each element. */
function array(start: usize, node: i32, depth: i32): usize {
  let at = pastSpace(start + 1);
  if (byteAt(at) === CLOSE_BRACKET) return at + 1;
  for (at = value(at, node, 0, depth + 1); at !== 0; at = value(pastSpace(at + 1), node, 0, depth + 1)) {
    at = pastSpace(at);
    if (byteAt(at) !== COMMA) return byteAt(at) === CLOSE_BRACKET ? at + 1 : 0;
  }
  return 0;
}

function pastString(start: usize): usize {
  const backslashes = i8x16.splat(<i8>BACKSLASH);
  for (let at = start + 1; at < end; at += 16) {
    // A quote after just one backslash is escaped, and code is full of those. Only the others need a closer look.
    const escaped = v128.andnot(i8x16.eq(v128.load(at - 1), backslashes), i8x16.eq(v128.load(at - 2), backslashes));
    let quotes = i8x16.bitmask(v128.andnot(i8x16.eq(v128.load(at), i8x16.splat(<i8>QUOTE)), escaped));
    for (; quotes !== 0; quotes &= quotes - 1) {
      const quote = at + ctz(quotes);
      let before = quote - 1;
      while (byteAt(before) === BACKSLASH) before--;
      if (((quote - before) & 1) === 1) return quote < end ? quote + 1 : 0;
    }
  }
  return 0;
}

/** A record that was cut, with the next glued on, leaves a string or a bracket open. */
function pastNested(start: usize): usize {
  let depth = 0;
  for (let at = start; at !== 0 && at < end; ) {
    const byte = byteAt(at);
    if (byte === BACKSLASH) return 0;
    at = byte === QUOTE ? pastString(at) : at + 1;
    // A bracket and a brace differ in one bit.
    if ((byte | 0x20) === OPEN_BRACE) depth++;
    else if ((byte | 0x20) === CLOSE_BRACE && --depth === 0) return at;
  }
  return 0;
}

/** A number, `true`, `false` or `null`. */
function pastScalar(start: usize): usize {
  let at = start;
  for (let byte = byteAt(at); isIn(byte | 0x20, 0x61, 0x7a) || isIn(byte, 0x2d, 0x39) || byte === 0x2b; )
    byte = byteAt(++at);
  return at > start ? at : 0;
}

/** Never stops inside an escape or a character's bytes. */
function pastCharacters(start: usize, limit: usize, amount: i32): usize {
  let at = start;
  for (let left = amount; left > 0 && at < limit; left--) {
    at += byteAt(at) !== BACKSLASH ? 1 : byteAt(at + 1) === 0x75 ? 6 : 2;
    while ((byteAt(at) & 0xc0) === 0x80) at++;
  }
  return min(at, limit);
}

function pastSpace(start: usize): usize {
  let at = start;
  for (let byte = byteAt(at); byte <= 0x20 && (byte === 0x20 || byte === 0x09 || byte === 0x0d); ) byte = byteAt(++at);
  return at;
}

/** Of a quoted key's length and its first and last eight bytes. It has no loop, since it runs for every key. */
function hashOf(node: i32, start: usize, after: usize): u32 {
  const outside = <u64>(64 - 8 * min(after - start, 8));
  const ends = (load<u64>(start) << outside) * 0x1e3779b97f4a7d + (load<u64>(after - 8) >>> outside);
  return <u32>(((ends ^ (ends >>> 29) ^ <u64>(node * 256 + <i32>(after - start))) * 0x1f58476d1ce4e5) >>> 32) | 1;
}

/** The slot that holds the hash, or the empty one where it would be. */
function slotOf(hash: u32): usize {
  let index = hash >>> 21;
  while (load<u32>(TABLE + index * SLOT_BYTES) !== hash && load<u32>(TABLE + index * SLOT_BYTES) !== 0)
    index = (index + 1) & (SLOTS - 1);
  return TABLE + index * SLOT_BYTES;
}

function isIn(byte: i32, first: i32, last: i32): bool {
  return <u32>(byte - first) <= <u32>(last - first);
}

function byteAt(at: usize): i32 {
  return load<u8>(at);
}

function emit(kind: Token, place: i32): void {
  if (tokens < MOST_TOKENS) {
    store<i32>(TOKENS + tokens * 8, place * 8 + kind);
    store<i32>(TOKENS + tokens * 8, <i32>out, 4);
  }
  tokens++;
}

/** Keeps a string from its opening quote up to `cut`, and closes it. */
function keepString(start: usize, cut: usize, place: i32): void {
  const isPlain = copy(start, cut);
  store<u8>(out++, QUOTE);
  emit(isPlain ? Token.Plain : Token.Json, place);
}

/** Returns whether the bytes were all ASCII that needs no unescaping. It may write 15 bytes too many. */
function copy(start: usize, after: usize): bool {
  let special = 0;
  for (let at = start; at < after; at += 16) {
    const bytes = v128.load(at);
    v128.store(out + (at - start), bytes);
    // Taken as signed, every byte above ASCII is below a space too.
    const found = i8x16.bitmask(
      v128.or(i8x16.lt_s(bytes, i8x16.splat(0x20)), i8x16.eq(bytes, i8x16.splat(<i8>BACKSLASH))),
    );
    special |= after - at >= 16 ? found : found & ((1 << (<i32>(after - at))) - 1);
  }
  out += after - start;
  return special === 0;
}
