import type { EventData, SourceEvent, Stated } from "../../core/events.js";
import { TABLE_THREAD } from "../../core/events.js";
import { name } from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import { groupThousands } from "../../core/numbers.js";
import { findFreeId, haveDifferentProjects, idInTable, isUniqueId } from "../../core/tables/chat-identity.js";
import { Failure } from "../../platform/errors.js";
import { MOST_CHATS_IN_TABLE, MOST_ROWS_IN_CHAT } from "../../platform/limits.js";
import type { FolderChange, Reading } from "../reading/reading.js";
import { quoteCell, type Row } from "./row.js";

/** `kind` is undefined for a role that nem does not know. */
type Shape = { readonly kind: string | undefined; readonly data: EventData };

type Rows = { cwd: string | undefined; readonly timesMs: number[]; readonly shapes: Shape[]; moves?: FolderChange[] };

const NOTE = { kind: "note" } as const;

/** A chat's rows can lie all over a table, so all are held until its end: as a time and a shared shape, 16 bytes each. */
export class TableChats {
  private readonly chats = new Map<string, Rows>();
  private readonly shapes = new Map<string, Shape>();

  /** Once a second header has been seen: for each id typed below the latest one, the chat that it means. */
  private belowHeader: Map<string, string> | undefined;

  get isEmpty(): boolean {
    return this.chats.size === 0;
  }

  /** The rows that follow are another table's, which was joined to this one. */
  startNextTable(): void {
    this.belowHeader = new Map();
  }

  add(row: Row, atMs: number, data: EventData | undefined): void {
    const { project, stated } = row;
    const chat = this.identify(row);
    const rows: Rows = this.chats.get(chat) ?? { cwd: undefined, timesMs: [], shapes: [] };
    if (rows.timesMs.push(atMs) === 1) this.chats.set(chat, rows);
    rows.cwd ??= name(project);
    // In nem's own export, each row names the project of its turn.
    if (stated && project && project !== (rows.moves?.at(-1)?.cwd ?? rows.cwd)) {
      rows.moves ??= [];
      rows.moves.push({ cwd: project, position: rows.shapes.length });
    }
    rows.shapes.push(this.shapeOf(data, stated));
    if (rows.timesMs.length > MOST_ROWS_IN_CHAT)
      throw new Failure(`the chat ${quoteCell(chat)} is over the limit of ${groupThousands(MOST_ROWS_IN_CHAT)} rows`);
    if (this.chats.size > MOST_CHATS_IN_TABLE)
      throw new Failure(
        `it is over the limit of ${groupThousands(MOST_CHATS_IN_TABLE)} chats. Split it into several files.`,
      );
  }

  giveTo(file: Reading): void {
    for (const [chat, rows] of this.chats) {
      const thread = file.thread(chat, TABLE_THREAD);
      thread.metadata.cwd = rows.cwd;
      for (const { cwd, position } of rows.moves ?? []) thread.enterFolder(cwd, { position });
      thread.makeEvents = () => eventsOf(idInTable(chat), rows, tableRef(file.path));
    }
  }

  /** Of joined tables, each may have its own chat `1`. Their projects tell them apart. */
  private identify({ chat, project }: Row): string {
    if (!this.belowHeader) return chat;
    const isOtherChat = (id: string): boolean => {
      const cwd = this.chats.get(id)?.cwd ?? null;
      return haveDifferentProjects({ project: cwd, cwd }, { project: project || null, cwd: project });
    };
    const id = this.belowHeader.get(chat) ?? (isUniqueId(chat) ? chat : findFreeId(chat, isOtherChat));
    this.belowHeader.set(chat, id);
    return id;
  }

  private shapeOf(data: EventData | undefined, stated: Stated | undefined): Shape {
    const id = stated?.turn ? undefined : `${data?.kind} ${stated?.gap}`;
    const shape = this.shapes.get(id ?? "") ?? {
      kind: data?.kind,
      data: { ...(data ?? NOTE), ...(stated && { stated }) },
    };
    if (id) this.shapes.set(id, shape);
    return shape;
  }
}

/** A table has no calls to pair with results, so the `ref` of its rows is free to say which table gave them. */
export function tableRef(path: string): number {
  return hashRef(path);
}

function eventsOf(chat: string, { timesMs, shapes }: Rows, ref: number): SourceEvent[] {
  const repeats = new Map<number, number>();
  return shapes.map(({ kind, data }, index) => {
    const atMs = timesMs[index] ?? 0;
    const key = hashKey(`${chat} ${kind} ${atMs}`);
    const repeat = (repeats.get(key) ?? 0) + 1;
    repeats.set(key, repeat);
    return { key: hashKey(String(key), repeat), atMs, ref, tokens: undefined, data };
  });
}
