import { sql } from "kysely";
import type { Interval } from "../core/intervals.js";
import type { Db, TurnRow } from "./schema.js";
import { anyOf } from "./statements.js";

export type TurnTimes = Pick<TurnRow, "started_at_ms" | "ended_at_ms" | "finished">;

/** All that the common reports need of a chat. */
export type ChatTimes = { readonly intervals: readonly Interval[]; readonly turns: readonly TurnTimes[] };

/** Under the default caps. */
export async function chatTimes(db: Db, chats: readonly string[]): Promise<Map<string, ChatTimes>> {
  const intervals = await numbersByChat(db, "intervals", chats, INTERVAL_COLUMNS, (next): Interval => {
    return {
      startMs: next(),
      endMs: next(),
      lastEventMs: next(),
      messages: next(),
      waiting: next() === 1,
      session: next(),
      part: next(),
    };
  });
  const turns = await numbersByChat(db, "turns", chats, TURN_COLUMNS, (next): TurnTimes => {
    return { started_at_ms: next(), ended_at_ms: next(), finished: next() === 1 ? 1 : 0 };
  });
  return new Map(chats.map((chat) => [chat, { intervals: intervals.get(chat) ?? [], turns: turns.get(chat) ?? [] }]));
}

const INTERVAL_COLUMNS = ["start_ms", "end_ms", "last_event_ms", "messages", "waiting", "session", "turn"];
const TURN_COLUMNS = ["started_at_ms", "ended_at_ms", "finished"];

/** Each chat's rows in order. They come over as one list of integers, in half the time that nested JSON takes. */
async function numbersByChat<Row>(
  db: Db,
  table: "intervals" | "turns",
  chats: readonly string[],
  columns: readonly string[],
  rowOf: (next: () => number) => Row,
): Promise<Map<string, Row[]>> {
  const all = ["ordinal", ...columns];
  const { rows } = await sql<{ chat: string; numbers: string }>`
    select chat, group_concat(concat_ws(',', ${sql.join(all.map(sql.ref))})) as numbers
    from ${sql.table(table)} where chat in ${anyOf(chats)} group by chat`.execute(db);
  return new Map(
    rows.map(({ chat, numbers }) => {
      const [values, own]: [number[], Row[]] = [JSON.parse(`[${numbers}]`), []];
      let at = 0;
      const next = (): number => values[at++] ?? 0;
      while (at < values.length) own[next()] = rowOf(next);
      return [chat, own];
    }),
  );
}
