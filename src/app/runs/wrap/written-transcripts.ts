/** Finds the transcripts that are being written, by the files' modification times alone, with no store. */

import { statSync } from "node:fs";
import type { Environment } from "../../../platform/environment.js";
import { findFiles } from "../../../platform/files/find-files.js";
import { readTextOrEmpty } from "../../../platform/files/optional-files.js";
import { SOURCES } from "../../../sources/index.js";
import type { Host } from "../../host.js";

export function listTranscriptsWrittenSince(environment: Environment, sinceMs: number): string[] {
  const writeTimesMs = [...readWriteTimesMs(environment)];
  return writeTimesMs.filter(([, writtenAtMs]) => writtenAtMs > sinceMs).map(([path]) => path);
}

/**
 * Detects writes to transcripts. Each file's modification time is compared with its own earlier one, and never with the
 * clock, which may be set meanwhile.
 */
export class TranscriptWatch {
  private writeTimesMs: ReadonlyMap<string, number>;

  constructor(private readonly host: Host) {
    this.writeTimesMs = readWriteTimesMs(host);
  }

  /** Whether a transcript of one of these chats was written since the last call. */
  wasWritten(chats: readonly string[]): boolean {
    const previousMs = this.writeTimesMs;
    this.writeTimesMs = readWriteTimesMs(this.host);
    for (const [path, writtenAtMs] of this.writeTimesMs) {
      if (writtenAtMs !== previousMs.get(path) && this.mayBelongTo(chats, path)) return true;
    }
    return false;
  }

  private mayBelongTo(chats: readonly string[], path: string): boolean {
    const mentions = (text: string): boolean => path.includes(text) || readTextOrEmpty(path).includes(text);
    // A subagent's transcript names its parent chat too, in its path or its header.
    if (chats.length > 0) return chats.some(mentions);
    // With no chat known, any transcript that may belong to this folder counts, since ending a healthy run is worse
    // than missing a stalled one.
    const folderInJson = JSON.stringify(this.host.cwd).slice(1, -1);
    return !path.endsWith(".jsonl") || mentions(folderInJson);
  }
}

/**
 * When each transcript was last written, by its path. A database is written through its `-wal` file, where it has one.
 */
function readWriteTimesMs(environment: Environment): Map<string, number> {
  const modifiedAtMs = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  const { files } = findFiles(SOURCES.flatMap(({ places }) => places(environment)));
  return new Map([...files.keys()].map((path) => [path, modifiedAtMs(`${path}-wal`) ?? modifiedAtMs(path) ?? 0]));
}
