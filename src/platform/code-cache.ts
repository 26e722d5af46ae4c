import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { replaceFile } from "./atomic-file.js";

/** A folder holds one file for each name: that of the latest version. */
export type CodeCache = { readonly folder: string; readonly name: string; readonly version: string };

const CHECKSUM_BYTES = 4;

/** V8's compiled code, if it is there and whole. V8 checks only its header, and crashes on damage beyond that. */
export function readCodeCache(cache: CodeCache): Buffer | undefined {
  try {
    const bytes = readFileSync(pathOf(cache));
    const code = bytes.subarray(0, -CHECKSUM_BYTES);
    return code.length > 0 && crc32(code) === bytes.readUInt32LE(code.length) ? code : undefined;
  } catch {
    return undefined;
  }
}

export function writeCodeCache(cache: CodeCache, code: Buffer): void {
  const { folder, name } = cache;
  try {
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    checksum.writeUInt32LE(crc32(code));
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const old of readdirSync(folder)) if (old.startsWith(`${name}-`)) rmSync(join(folder, old), { force: true });
    replaceFile(pathOf(cache), Buffer.concat([code, checksum]), { flush: false });
  } catch {
    // The cache only saves time.
  }
}

function pathOf({ folder, name, version }: CodeCache): string {
  return join(folder, `${name}-${version}`);
}
