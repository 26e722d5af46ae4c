import { parseFields, flag, name, text } from "../../core/fields.js";
import { readChangedChats } from "../reading/changed-chats.js";
import { databaseOnly } from "../reading/database-only.js";
import { readRows } from "./rows.js";

export const database = databaseOnly("goose", 3, (tables, file) => {
  if (!tables.has("messages", "session_id", "content_json", "created_timestamp") || !tables.has("sessions"))
    return false;
  const sessions = tables.select(
    "select *, (select max(id) from messages where session_id = s.id) as last from sessions s",
  );
  // An id is only a date and a count, and so is the same on other machines.
  const chats = new Map(
    sessions.map(({ id, created_at }) => [id, `${id}-${text(created_at).replace(/^\S+ |\D/g, "")}`]),
  );
  readChangedChats(file, sessions, (session) => {
    const [id, parent] = [
      text(chats.get(session.id)),
      session.session_type === "sub_agent" ? chats.get(session.parent_session_id) : undefined,
    ];
    const rows = tables.select("select * from messages where session_id = ? order by id", session.id);
    if (rows.length === 0) return;
    const thread = file.thread(parent ?? id, parent && id);
    thread.metadata.cwd = name(session.working_dir);
    thread.metadata.title = name(session.name) ?? name(session.description);
    thread.metadata.isTitleChosen = flag(session.user_set_name);
    readRows(text(session.id), rows, thread, parseFields(session.model_config_json).model_name);
  });
  return true;
});
