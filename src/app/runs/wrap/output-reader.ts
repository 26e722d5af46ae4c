/**
 * Reads one output stream of a wrapped command while it runs. Any JSON that an agent prints there is read as the
 * agent's log, just as if the output had been saved to a file and imported.
 */

import { LOG_THREAD } from "../../../core/events.js";
import { Failure } from "../../../platform/errors.js";
import { LineSplitter } from "../../../platform/reading/lines.js";
import { RecordFeed } from "../../../sources/files/record-feed.js";
import { SOURCES } from "../../../sources/index.js";
import { Reading } from "../../../sources/reading/reading.js";
import type { ThreadUpdate } from "../../../store/archive/write-threads.js";
import { buildThreadContent } from "../../ingest/thread-content.js";

/** An agent that prints plain text names its chat in a short banner, so a longer line is not searched. */
const LONGEST_BANNER_BYTES = 200;

export class OutputReader {
  private readonly reading = new Reading("");
  private readonly feed = new RecordFeed(this.reading, undefined);
  private readonly chatsInBanners = new Set<string>();
  private readonly lines = new LineSplitter((bytes, start, end) => this.readLine(bytes.subarray(start, end)));

  push(chunk: Buffer): void {
    this.lines.push(chunk);
  }

  /** The chats that the output has named so far. */
  listChats(): string[] {
    const logs = this.reading.threads().filter(({ name }) => name === LOG_THREAD);
    return [...this.chatsInBanners, ...logs.map(({ chat }) => chat)];
  }

  /** Returns the logs to store. To be called once the command has ended. */
  finish(cwd: string, endedAtMs: number): ThreadUpdate[] {
    // The output's last line may lack its line break.
    this.push(Buffer.from("\n"));
    this.reading.modifiedAtMs = endedAtMs;
    this.feed.finish();

    const { format } = this.feed;
    const source = SOURCES.find(({ formats }) => format && formats.includes(format))?.name ?? "";
    const chats = new Set(this.listChats());
    const updates: ThreadUpdate[] = [];
    for (const thread of this.reading.threads()) {
      if (!chats.has(thread.chat)) continue;
      thread.metadata.cwd ??= cwd;
      updates.push({ ...buildThreadContent(thread), source, reader: format?.version ?? 0, mode: "join" });
    }
    return updates;
  }

  /**
   * Reads a JSON line as part of the log, and searches a plain line only for a chat's id. Plain text is kept out of the
   * log because its events are keyed by their position in a file, and positions would repeat from one run to the next.
   */
  private readLine(bytes: Buffer): void {
    const isJson = /^(?:\{"|\[\{")/.test(bytes.toString("latin1", 0, 3));
    if (isJson) this.readJsonLine(bytes);
    else if (bytes.length <= LONGEST_BANNER_BYTES) this.readBanner(bytes.toString().trim());
  }

  private readJsonLine(bytes: Buffer): void {
    if (this.feed.isHopeless) return;
    try {
      this.feed.line(bytes);
    } catch (error) {
      // A `Failure` means that the JSON is a table, or too large. Such output is the command's own, and no agent's log.
      if (!(error instanceof Failure)) throw error;
    }
  }

  private readBanner(line: string): void {
    for (const { runs } of SOURCES) {
      const chat = runs?.chatInOutput?.(line);
      if (chat !== undefined) this.chatsInBanners.add(chat);
    }
  }
}
