import Database from "better-sqlite3";
import { onTestFinished } from "vitest";

/** Its database, left open as the agent leaves it, so that new rows are only in the write-ahead log. */
export function database(home) {
  const db = new Database(home.write(".local/share/opencode/opencode.db", ""));
  onTestFinished(() => db.close());
  db.exec(`pragma journal_mode = wal;
      create table session (id, parent_id, directory, title, time_updated);
      create table message (id, session_id, time_created, time_updated, data);
      create table part (id, message_id, session_id, data);
      create table session_message (id, session_id, type, seq, time_updated, data);`);
  const insert = (table, ...row) => db.prepare(`insert into ${table} values (${row.map(() => "?")})`).run(...row);
  let made = 100;
  const add = (session, messages) => {
    for (const { info, parts } of messages) {
      const id = `msg_${made++}`;
      insert("message", id, session, info.time.created, info.time.created, JSON.stringify(info));
      for (const part of parts) insert("part", id, id, session, JSON.stringify(part));
    }
  };
  insert("session", "ses_1", null, "/code/api", "Fix it", 0);
  return { db, insert, add };
}
