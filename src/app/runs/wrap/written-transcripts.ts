/** Which transcripts are being written, by their files' times alone, with no store. */

import { statSync } from "node:fs";
import type { Environment } from "../../../platform/environment.js";
import { findFiles } from "../../../platform/files/find-files.js";
import { readTextOrEmpty } from "../../../platform/files/optional-files.js";
import { SOURCES } from "../../../sources/index.js";
import type { Host } from "../../host.js";

export function listTranscriptsWrittenSince(environment: Environment, sinceMs: number): string[] {
  return [...listWriteTimesMs(environment)].flatMap(([path, writtenAtMs]) => (writtenAtMs > sinceMs ? path : []));
}

/** Compares each file's time with its own earlier one, and never with the clock, which may be set meanwhile. */
export class TranscriptWatch {
  private writeTimesMs: ReadonlyMap<string, number>;

  constructor(private readonly host: Host) {
    this.writeTimesMs = listWriteTimesMs(host);
  }

  /**
   * Whether one of these chats' transcripts was written since the last look. A subagent's names its chat, in its path
   * or its header. With no chat known, any transcript that may be of this folder counts, since to end a healthy run is
   * the worse mistake.
   */
  hasMoved(chats: readonly string[]): boolean {
    const before = this.writeTimesMs;
    this.writeTimesMs = listWriteTimesMs(this.host);
    const marks = chats.length > 0 ? chats : [JSON.stringify(this.host.cwd).slice(1, -1)];
    const isOwn = (path: string): boolean =>
      (chats.length === 0 && !path.endsWith(".jsonl")) ||
      marks.some((mark) => path.includes(mark) || readTextOrEmpty(path).includes(mark));
    return [...this.writeTimesMs].some(([path, writtenAtMs]) => writtenAtMs !== before.get(path) && isOwn(path));
  }
}

/** A database is written through its `-wal` file, where it has one. */
function listWriteTimesMs(environment: Environment): Map<string, number> {
  const modifiedAtMs = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  const paths = findFiles(SOURCES.flatMap(({ places }) => places(environment))).files.keys();
  return new Map([...paths].map((path) => [path, modifiedAtMs(`${path}-wal`) ?? modifiedAtMs(path) ?? 0]));
}
