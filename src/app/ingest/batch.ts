import { idInTable } from "../../core/tables/chat-ids.js";
import { anonymisePath, dropFiles, loadFileRows, saveFiles } from "../../store/files.js";
import { countPackedEvents } from "../../store/packing.js";
import type { ThreadUpdate } from "../../store/write-archive.js";
import type { Store } from "../store.js";
import type { Imported } from "./imported.js";
import { ingest } from "./ingest.js";
import { anonymiseFileRow } from "./plan.js";
import type { ReadResult } from "./read-file.js";

/** Fewer, larger transactions are quicker; this keeps each short enough that a hook never notices. */
const EVENTS_PER_TRANSACTION = 25_000;

/**
 * What has been read and is not stored yet. A file's offset is committed together with its events and their derived
 * rows. A table or a database, which is never read from an offset, may take several transactions, and is noted last.
 */
export class Batch {
  private threads: ThreadUpdate[] = [];
  private files: ReadResult[] = [];
  private events = 0;
  private readonly refused = new WeakSet<ThreadUpdate>();

  constructor(
    private readonly store: Store,
    private readonly imported: Imported,
  ) {}

  async add(result: ReadResult): Promise<void> {
    const { threads } = result;
    const isDivisible = threads.every(({ mode }) => mode !== "append" && mode !== "retract");
    let wasDivided = false;
    for (const [index, thread] of threads.entries()) {
      if (isDivisible && this.isFull && index > 0 && thread.chat !== threads[index - 1]?.chat) {
        await this.save();
        this.store.onProgress?.("Storing chats", index / threads.length);
        wasDivided = true;
      }
      this.threads.push(thread);
      this.events += countPackedEvents(thread.events);
    }
    this.files.push(result);
    if (this.isFull || wasDivided) await this.save();
  }

  /** Stores what waits, if the store must show it before these chats of a table can be placed. */
  async saveNamesakesOf(threads: readonly ThreadUpdate[]): Promise<void> {
    const waiting = new Set(this.threads.map(({ chat }) => idInTable(chat)));
    if (threads.some(({ chat }) => waiting.has(idInTable(chat)))) await this.save();
  }

  async save(): Promise<void> {
    const { threads, files, events, store, imported } = this;
    if (threads.length + files.length === 0) return;
    [this.threads, this.files, this.events] = [[], [], 0];
    const ingested = await ingest(store, { threads }, async ({ refused }) => {
      for (const thread of refused) this.refused.add(thread);
      // A file that gave none of its chats, or only some, is noted as it was before: it may still hold an unwanted one.
      const wasHidden = new Set(
        (
          await loadFileRows(
            store.db,
            files.map(({ path }) => anonymisePath(path)),
          )
        ).map(({ path }) => path),
      );
      const isHidden = ({ path, threads, isSelection }: ReadResult): boolean =>
        ((threads.length === 0 || isSelection) && wasHidden.has(anonymisePath(path))) ||
        threads.some((thread) => this.refused.has(thread));
      await dropFiles(
        store.db,
        files.flatMap(({ file, path }) => (file ? [path, anonymisePath(path)] : [])),
      );
      await saveFiles(
        store.db,
        files.flatMap(
          (result) => (result.file && isHidden(result) ? anonymiseFileRow(result.file, store.config) : result.file) ?? [],
        ),
      );
    });
    imported.add(ingested, events);
    for (const { path, file, events, skippedLines, failed } of files) {
      if (file?.source && (!failed || events > 0)) imported.files++;
      if (skippedLines > 0) imported.skippedIn.set(path, skippedLines);
    }
  }

  private get isFull(): boolean {
    return this.events >= EVENTS_PER_TRANSACTION;
  }
}
