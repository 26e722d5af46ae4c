import type { EventData, SourceEvent, Stated } from "../../core/events.js";
import { name } from "../../core/fields.js";
import { grouped } from "../../core/format.js";
import { keyOf } from "../../core/hash.js";
import { TABLE_THREAD } from "../../core/threads.js";
import { Failure } from "../../platform/errors.js";
import { MOST_CHATS_IN_TABLE, MOST_ROWS_IN_CHAT } from "../../platform/limits.js";
import type { Reading } from "../reading/reading.js";
import { type Row, shown } from "./row.js";

/** `kind` is undefined for a role that nem does not know. */
type Shape = { readonly kind: string | undefined; readonly data: EventData };

type Rows = { cwd: string | undefined; readonly timesMs: number[]; readonly shapes: Shape[] };

const NOTE = { kind: "note" } as const;

/** A chat's rows can lie all over a table, so all are held until its end: as a time and a shared shape, 16 bytes each. */
export class TableChats {
  private readonly chats = new Map<string, Rows>();
  private readonly shapes = new Map<string, Shape>();

  get isEmpty(): boolean {
    return this.chats.size === 0;
  }

  add({ chat, project, stated }: Row, atMs: number, data: EventData | undefined): void {
    const rows = this.chats.get(chat) ?? { cwd: undefined, timesMs: [], shapes: [] };
    if (rows.timesMs.push(atMs) === 1) this.chats.set(chat, rows);
    rows.cwd ??= name(project);
    rows.shapes.push(this.shapeOf(data, stated));
    if (rows.timesMs.length > MOST_ROWS_IN_CHAT)
      throw new Failure(`the chat ${shown(chat)} is over the limit of ${grouped(MOST_ROWS_IN_CHAT)} rows`);
    if (this.chats.size > MOST_CHATS_IN_TABLE)
      throw new Failure(`it is over the limit of ${grouped(MOST_CHATS_IN_TABLE)} chats. Split it into several files.`);
  }

  giveTo(file: Reading): void {
    for (const [chat, rows] of this.chats) {
      const thread = file.thread(chat, TABLE_THREAD);
      thread.metadata.cwd = rows.cwd;
      thread.makeEvents = () => eventsOf(chat, rows);
    }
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

function eventsOf(chat: string, { timesMs, shapes }: Rows): SourceEvent[] {
  const repeats = new Map<number, number>();
  return shapes.map(({ kind, data }, index) => {
    const atMs = timesMs[index] ?? 0;
    const key = keyOf(`${chat} ${kind} ${atMs}`);
    const repeat = (repeats.get(key) ?? 0) + 1;
    repeats.set(key, repeat);
    return { key: keyOf(String(key), repeat), atMs, ref: 0, tokens: undefined, data };
  });
}
