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

/**
 * The kinds of token. A `Plain` string is ASCII with no escapes, and is copied as it is. Any other string is `Wide`, and
 * is decoded to UTF-16. `Json` is a value that is left in the line, for a parser.
 */
enum Token {
  Close = 0,
  OpenObject = 1,
  OpenArray = 2,
  Plain = 3,
  Wide = 4,
  Json = 5,
  True = 6,
  False = 7,
  Null = 8,
}

/** Open addressing. A slot holds the hash of a node and a key, that key's rule, and its place among the node's keys. */
const SLOTS = 2048;
const SLOT_BYTES = 12;
const TABLE = memory.data(SLOTS * SLOT_BYTES, 4);

/** A token is four numbers: its kind, its key's place, and where its text starts and ends. */
const TOKEN_BYTES = 16;
const MOST_TOKENS = 8192;
export const TOKENS = memory.data(MOST_TOKENS * TOKEN_BYTES, 4);
/** What lies above this is for the caller to divide. */
export const FREE: usize = 192 * 1024;

const DEEPEST = 200;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SLASH = 0x2f;
const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const CLOSE_BRACKET = 0x5d;

let end: usize = 0;
let plainEnd: usize = 0;
let wideEnd: usize = 0;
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
 * A line feed must follow the line. The plain strings are put end to end from `plain` on, and the wide ones from `wide`
 * on. Returns where the plain strings end, 1 for a record that is passed over, or 0 if the line is not one whole object.
 */
export function skim(line: usize, lineEnd: usize, root: i32, plain: usize, wide: usize): usize {
  end = lineEnd;
  plainEnd = plain;
  wideEnd = wide;
  tokens = 0;
  isPassedOver = false;
  const after: usize = byteAt(line) === OPEN_BRACE ? value(line, root, 0, 0) : 0;
  if (isPassedOver) return byteAt(end - 1) === CLOSE_BRACE ? 1 : 0;
  return after !== 0 && pastSpace(after) === end && tokens <= MOST_TOKENS ? plainEnd : 0;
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
  if (first === QUOTE) {
    const cut = rule > DROP ? after - 1 : pastCharacters(at + 1, after - 1, -rule);
    return keepString(at + 1, cut, place) ? after : 0;
  }
  // Where only the start of a text is wanted, anything else is of no use.
  if (rule < DROP || (after - at === 4 && load<u32>(at) === 0x6c6c756e)) emit(Token.Null, place);
  else if (after - at === 4 && load<u32>(at) === 0x65757274) emit(Token.True, place);
  else if (after - at === 5 && first === 0x66 && load<u32>(at + 1) === 0x65736c61) emit(Token.False, place);
  else emit(Token.Json, place, at, after);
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

function emit(kind: Token, place: i32, start: usize = 0, after: usize = 0): void {
  if (tokens < MOST_TOKENS) {
    const token = TOKENS + tokens * TOKEN_BYTES;
    store<i32>(token, kind);
    store<i32>(token, place, 4);
    store<usize>(token, start, 8);
    store<usize>(token, after, 12);
  }
  tokens++;
}

// The functions below keep a string's characters, which lie from `start` up to `after`.

/** False if the string is not valid JSON in valid UTF-8. */
function keepString(start: usize, after: usize, place: i32): bool {
  if (copyIfPlain(start, after)) {
    emit(Token.Plain, place, plainEnd, plainEnd + (after - start));
    plainEnd += after - start;
    return true;
  }
  const wideStart = wideEnd;
  if (!decodeString(start, after)) return false;
  emit(Token.Wide, place, wideStart, wideEnd);
  return true;
}

/** It may write 15 bytes too many. */
function copyIfPlain(start: usize, after: usize): bool {
  for (let at = start; at < after; at += 16) {
    const bytes = v128.load(at);
    v128.store(plainEnd + (at - start), bytes);
    if (countPlainBytes(bytes) < min(after - at, 16)) return false;
  }
  return true;
}

/** How many bytes come before the first that is a backslash, a control character or not ASCII. */
function countPlainBytes(bytes: v128): usize {
  // Taken as signed, every byte above ASCII is below a space too.
  const special = v128.or(i8x16.lt_s(bytes, i8x16.splat(0x20)), i8x16.eq(bytes, i8x16.splat(<i8>BACKSLASH)));
  return ctz(i8x16.bitmask(special) | (1 << 16));
}

/** V8 would first decode the UTF-8 and then parse it as JSON, which costs a first import about 4% more CPU time. */
function decodeString(start: usize, after: usize): bool {
  let at = start;
  while (at < after) {
    const bytes = v128.load(at);
    v128.store(wideEnd, i16x8.extend_low_i8x16_u(bytes));
    v128.store(wideEnd, i16x8.extend_high_i8x16_u(bytes), 16);
    const plainBytes = min(countPlainBytes(bytes), after - at);
    at += plainBytes;
    wideEnd += 2 * plainBytes;
    if (plainBytes === 16 || at === after) continue;
    at = byteAt(at) === BACKSLASH ? decodeEscape(at) : decodeCharacter(at);
    if (at === 0) return false;
  }
  return at === after;
}

function decodeEscape(start: usize): usize {
  const letter = byteAt(start + 1);
  const unit = letter === 0x75 ? readHexUnit(start + 2) : readEscapeLetter(letter);
  if (unit < 0) return 0;
  putUnit(unit);
  return start + (letter === 0x75 ? 6 : 2);
}

/** The character that a backslash and this letter stand for, or -1. */
function readEscapeLetter(letter: i32): i32 {
  if (letter === 0x6e) return 0x0a; // n
  if (letter === QUOTE || letter === BACKSLASH || letter === SLASH) return letter;
  if (letter === 0x74) return 0x09; // t
  if (letter === 0x72) return 0x0d; // r
  if (letter === 0x62) return 0x08; // b
  if (letter === 0x66) return 0x0c; // f
  return -1;
}

/** The value of four hexadecimal digits, or -1. */
function readHexUnit(start: usize): i32 {
  let unit = 0;
  for (let at = start; at < start + 4; at++) {
    const byte = byteAt(at);
    if (isIn(byte, 0x30, 0x39)) unit = 16 * unit + (byte - 0x30);
    else if (isIn(byte | 0x20, 0x61, 0x66)) unit = 16 * unit + 10 + ((byte | 0x20) - 0x61);
    else return -1;
  }
  return unit;
}

/** Decodes a character of two to four bytes. */
function decodeCharacter(start: usize): usize {
  const lead = byteAt(start);
  if (!isIn(lead, 0xc2, 0xf4)) return 0;
  const length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  let point = lead & (0x7f >> length);
  for (let at = start + 1; at < start + length; at++) {
    if ((byteAt(at) & 0xc0) !== 0x80) return 0;
    point = (point << 6) | (byteAt(at) & 0x3f);
  }
  // UTF-8 allows neither a longer spelling than a character needs, nor half of a surrogate pair.
  if (length === 3 && (point < 0x800 || isIn(point, 0xd800, 0xdfff))) return 0;
  if (length === 4) {
    if (!isIn(point, 0x10000, 0x10ffff)) return 0;
    putUnit(0xd800 + ((point - 0x10000) >> 10));
    putUnit(0xdc00 + (point & 0x3ff));
  } else {
    putUnit(point);
  }
  return start + length;
}

function putUnit(unit: i32): void {
  store<u16>(wideEnd, unit);
  wideEnd += 2;
}
