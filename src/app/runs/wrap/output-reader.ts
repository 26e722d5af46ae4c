import { LOG_THREAD } from "../../../core/events.js";
import { Failure } from "../../../platform/errors.js";
import { LineSplitter } from "../../../platform/reading/lines.js";
import { RecordFeed } from "../../../sources/files/record-feed.js";
import { SOURCES } from "../../../sources/index.js";
import { Reading } from "../../../sources/reading/reading.js";
import type { ThreadUpdate } from "../../../store/archive/write-threads.js";
import { buildThreadContent } from "../../ingest/thread-content.js";

/** A longer line of text names no chat. */
const LONGEST_BANNER_BYTES = 200;

/** Reads one output of a wrapped command as it goes by. An agent's JSON there is its log, as if it had been saved. */
export class OutputReader {
  private readonly reading = new Reading("");
  private readonly feed = new RecordFeed(this.reading, undefined);
  private readonly named = new Set<string>();
  private readonly lines = new LineSplitter((bytes, start, end) => this.line(bytes.subarray(start, end)));

  push(chunk: Buffer): void {
    this.lines.push(chunk);
  }

  chats(): string[] {
    return [...this.named, ...this.reading.threads().flatMap(({ chat, name }) => (name === LOG_THREAD ? chat : []))];
  }

  /** Once the command has ended. */
  threads(cwd: string, endedAtMs: number): ThreadUpdate[] {
    this.push(Buffer.from("\n"));
    this.reading.modifiedAtMs = endedAtMs;
    this.feed.finish();
    const [{ format }, chats] = [this.feed, new Set(this.chats())];
    const source = SOURCES.find(({ formats }) => format && formats.includes(format))?.name ?? "";
    return this.reading.threads().flatMap((thread) => {
      thread.metadata.cwd ??= cwd;
      return chats.has(thread.chat)
        ? { ...buildThreadContent(thread, {}), source, reader: format?.version ?? 0, mode: "join" as const }
        : [];
    });
  }

  /** Text is left out of the log, since its events are known by their place in a file, and would count again from one. */
  private line(bytes: Buffer): void {
    if (/^(?:\{"|\[\{")/.test(bytes.toString("latin1", 0, 3))) {
      try {
        if (!this.feed.isHopeless) this.feed.line(bytes);
      } catch (error) {
        // It is a table, or too large. Either way it is the command's own business.
        if (!(error instanceof Failure)) throw error;
      }
    } else if (bytes.length <= LONGEST_BANNER_BYTES) {
      for (const chat of SOURCES.flatMap(({ runs }) => runs?.chatInOutput?.(bytes.toString().trim()) ?? []))
        this.named.add(chat);
    }
  }
}
