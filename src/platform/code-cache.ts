import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "./atomic-file.js";

/** A folder holds one file for each name: that of the latest version. */
export type CodeCache = { readonly folder: string; readonly name: string; readonly version: string };

/**
 * V8's compiled code, if it is there and whole. V8 checks only its header, and crashes on damage beyond that. The file
 * holds the code twice, since comparing the two takes a tenth of the time of loading zlib for a checksum.
 */
export function readCodeCache(cache: CodeCache): Buffer | undefined {
  try {
    const bytes = readFileSync(pathOf(cache));
    const code = bytes.subarray(0, bytes.length / 2);
    return code.some(Boolean) && code.equals(bytes.subarray(code.length)) ? code : undefined;
  } catch {
    return undefined;
  }
}

export function writeCodeCache(cache: CodeCache, code: Buffer): void {
  const { folder, name } = cache;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const old of readdirSync(folder)) if (old.startsWith(`${name}-`)) rmSync(join(folder, old), { force: true });
    replaceFile(pathOf(cache), Buffer.concat([code, code]), { flush: false });
  } catch {
    // The cache only saves time.
  }
}

function pathOf({ folder, name, version }: CodeCache): string {
  return join(folder, `${name}-${version}`);
}
