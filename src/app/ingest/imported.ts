import type { FileProblem } from "../../platform/find-files.js";
import type { Ingested } from "./ingest.js";

/** What one run read. */
export class Imported {
  files = 0;
  events = 0;
  turns = 0;
  /** Some files were left for a caller with more time. */
  hasBacklog = false;
  /** Bad lines, by file. */
  readonly skippedIn = new Map<string, number>();
  readonly chats = new Set<string>();
  /** Chats that were left out, because the user has forgotten or excluded them. */
  readonly refused = new Set<string>();
  /** These three hold only what an earlier run has not told, and the tables that await `--replace`. */
  readonly unrecognised: string[] = [];
  readonly problems: FileProblem[] = [];
  readonly failed = new Set<string>();

  add({ chats, newTurns, refused }: Ingested, events: number): void {
    this.turns += newTurns;
    this.events += events;
    for (const chat of chats) this.chats.add(chat);
    for (const { chat } of refused) if (!this.chats.has(chat)) this.refused.add(chat);
  }
}
