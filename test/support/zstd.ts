const HEADER = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x38]);
const BLOCK_BYTES = 128 * 1024;

function blockHeader(bytes, type, isLast) {
  const header = Buffer.alloc(3);
  header.writeUIntLE((bytes << 3) | (type << 1) | Number(isLast), 0, 3);
  return header;
}

/** A zstd frame with one stored block, since Node 20 cannot compress. */
export function zstdOf(text) {
  return Buffer.concat([HEADER, blockHeader(Buffer.byteLength(text), 0, true), Buffer.from(text)]);
}

/** A tiny frame that expands to this many spaces. */
export function zstdOfSpaces(bytes) {
  const block = Buffer.concat([blockHeader(BLOCK_BYTES, 1, false), Buffer.from(" ")]);
  return Buffer.concat([HEADER, ...Array(Math.ceil(bytes / BLOCK_BYTES)).fill(block), blockHeader(0, 0, true)]);
}
