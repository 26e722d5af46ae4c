/** Gathers a table's rows by chat, and makes each chat a thread. */

import { type EventData, type SourceEvent, type Stated, TABLE_THREAD } from "../../core/events.js";
import { name } from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import { groupThousands } from "../../core/numbers.js";
import { findFreeId, haveDifferentProjects, idInTable, isUniqueId } from "../../core/tables/chat-identity.js";
import { Failure } from "../../platform/errors.js";
import { MOST_CHATS_IN_TABLE, MOST_ROWS_IN_CHAT } from "../../platform/limits.js";
import type { FolderChange, Reading } from "../reading/reading.js";
import { quoteCell, type Row } from "./row.js";

/** A row's event without its time. Most rows share one of a few shapes. */
type Shape = {
  /**
   * The kind that the row's role shows, or undefined for a role that nem does not know. It is a part of the row's key.
   */
  readonly kind: string | undefined;
  readonly data: EventData;
};

/** One chat's rows. Row `i` has the time `timesMs[i]` and the shape `shapes[i]`. */
type ChatRows = {
  cwd: string | undefined;
  readonly timesMs: number[];
  readonly shapes: Shape[];
  folderChanges?: FolderChange[];
};

/** The event of a row whose role nem does not know. */
const NOTE = { kind: "note" } as const;

/**
 * Collects a table's rows by chat. A chat's rows can be anywhere in the table, so all rows stay in memory until the
 * table's end. Each takes only 16 bytes: a time, and a pointer to a shared shape.
 */
export class TableChats {
  private readonly chats = new Map<string, ChatRows>();
  private readonly sharedShapes = new Map<string, Shape>();

  /**
   * Set once a second header has been seen. Maps each chat id in the rows below the latest header to the id that nem
   * uses for that chat.
   */
  private chatsBelowHeader: Map<string, string> | undefined;

  get isEmpty(): boolean {
    return this.chats.size === 0;
  }

  /** Marks that the following rows come from another table, which was concatenated to this one. */
  startNextTable(): void {
    this.chatsBelowHeader = new Map();
  }

  /** `data` is undefined for a role that nem does not know. */
  add(row: Row, atMs: number, data: EventData | undefined): void {
    const { project, stated } = row;
    const chat = this.identify(row);
    let rows = this.chats.get(chat);
    if (!rows) {
      rows = { cwd: undefined, timesMs: [], shapes: [] };
      this.chats.set(chat, rows);
    }
    rows.cwd ??= name(project);

    // In nem's own export, each row names the project of its turn.
    const currentProject = rows.folderChanges?.at(-1)?.cwd ?? rows.cwd;
    if (stated && project && project !== currentProject) {
      rows.folderChanges ??= [];
      rows.folderChanges.push({ cwd: project, position: rows.shapes.length });
    }
    rows.timesMs.push(atMs);
    rows.shapes.push(this.findShape(data, stated));

    if (rows.timesMs.length > MOST_ROWS_IN_CHAT) {
      throw new Failure(`the chat ${quoteCell(chat)} is over the limit of ${groupThousands(MOST_ROWS_IN_CHAT)} rows`);
    }
    if (this.chats.size > MOST_CHATS_IN_TABLE) {
      const limit = groupThousands(MOST_CHATS_IN_TABLE);
      throw new Failure(`it is over the limit of ${limit} chats. Split it into several files.`);
    }
  }

  /** Adds a thread for each chat. Its events are made only when they are asked for, one chat at a time. */
  addThreadsTo(file: Reading): void {
    for (const [chat, rows] of this.chats) {
      const thread = file.thread(chat, TABLE_THREAD);
      thread.metadata.cwd = rows.cwd;
      for (const { cwd, position } of rows.folderChanges ?? []) thread.enterFolder(cwd, { position });
      thread.makeEvents = () => buildEvents(idInTable(chat), rows, tableRef(file.path));
    }
  }

  /**
   * The id of the chat that a row belongs to. Concatenated tables may each have their own chat `1`. If the projects of
   * those chats differ, the later chat gets a new id.
   */
  private identify({ chat, project }: Row): string {
    if (!this.chatsBelowHeader) return chat;
    const known = this.chatsBelowHeader.get(chat);
    if (known !== undefined) return known;

    const isInOtherProject = (id: string): boolean => {
      const cwd = this.chats.get(id)?.cwd ?? null;
      return haveDifferentProjects({ project: cwd, cwd }, { project: project || null, cwd: project });
    };
    const id = isUniqueId(chat) ? chat : findFreeId(chat, isInOtherProject);
    this.chatsBelowHeader.set(chat, id);
    return id;
  }

  private findShape(data: EventData | undefined, stated: Stated | undefined): Shape {
    // A row that states a turn has figures of its own, so no other row can share its shape.
    if (stated?.turn) return createShape(data, stated);
    const id = `${data?.kind} ${stated?.gap}`;
    let shape = this.sharedShapes.get(id);
    if (!shape) {
      shape = createShape(data, stated);
      this.sharedShapes.set(id, shape);
    }
    return shape;
  }
}

function createShape(data: EventData | undefined, stated: Stated | undefined): Shape {
  const event = data ?? NOTE;
  return { kind: data?.kind, data: stated ? { ...event, stated } : event };
}

/**
 * The `ref` of a table's events, which is a hash of the file's path. Elsewhere `ref` pairs a result with its call. A
 * table has no such pairs, so the field is reused to record which file a row came from.
 */
export function tableRef(path: string): number {
  return hashRef(path);
}

/**
 * A row has no id, so its key is made from its chat, kind and time, and from the number of rows so far that share all
 * three.
 */
function buildEvents(chat: string, { timesMs, shapes }: ChatRows, ref: number): SourceEvent[] {
  const counts = new Map<number, number>();
  return shapes.map(({ kind, data }, index) => {
    const atMs = timesMs[index] ?? 0;
    const contentKey = hashKey(`${chat} ${kind} ${atMs}`);
    const occurrence = (counts.get(contentKey) ?? 0) + 1;
    counts.set(contentKey, occurrence);
    return { key: hashKey(String(contentKey), occurrence), atMs, ref, tokens: undefined, data };
  });
}
