/** The editor's database, which can be gigabytes. Its `ItemTable` holds the person's sign-in, and is never read. */

import { dirname, join } from "node:path";
import { type Fields, fields, parseFields, list, name, parseJson, records, scalar, text } from "../../core/fields.js";
import { uriToPath } from "../../core/paths.js";
import type { ForeignDatabase } from "../../platform/foreign-database.js";
import { toNativePath } from "../editors.js";
import { readChangedChats } from "../reading/changed-chats.js";
import { databaseOnly } from "../reading/database-only.js";
import { readBubbles } from "./bubbles.js";
import { workspacesOfChats } from "./workspaces.js";

const CHAT = "composerData:";
/** A range of keys is found by the index, and a pattern is not. */
const CHATS = "from cursorDiskKV where key >= 'composerData:' and key < 'composerData;'";

export const database = databaseOnly("cursor", 3, (tables, file) => {
  if (!tables.has("cursorDiskKV", "key", "value")) return false;
  let workspaces: ReadonlyMap<string, string> | undefined;
  let parents: ReadonlyMap<unknown, unknown> | undefined;
  readChangedChats(file, tables.select(`select key, rowid, octet_length(value) ${CHATS}`), ({ key }) => {
    const [id, chat] = [text(key).slice(CHAT.length), valueAt(tables, text(key))];
    const listed = records(chat.fullConversationHeadersOnly);
    const bubbles =
      listed.length > 0
        ? listed.map(({ bubbleId }) => valueAt(tables, `bubbleId:${id}:${scalar(bubbleId)}`))
        : records(chat.conversation);
    if (bubbles.length === 0) return;
    parents ??= parentsOf(tables);
    const parent = name(fields(chat.subagentInfo).parentComposerId ?? parents.get(id));
    const thread = file.thread(parent ?? id, parent && id);
    thread.metadata.title = name(chat.name);
    thread.metadata.cwd = folderOf(chat, bubbles);
    if (!thread.metadata.cwd) {
      workspaces ??= workspacesOfChats(join(dirname(file.path), "..", "workspaceStorage"));
      thread.metadata.cwd = workspaces.get(id);
    }
    readBubbles(chat, bubbles, thread);
  });
  return true;
});

function valueAt(tables: ForeignDatabase, key: string): Fields {
  return parseFields(tables.select("select cast(value as text) as json from cursorDiskKV where key = ?", key)[0]?.json);
}

function parentsOf(tables: ForeignDatabase): Map<unknown, unknown> {
  const children = "iif(json_valid(cast(value as text)), cast(value as text) ->> 'subComposerIds', null)";
  const rows = tables.select(`select key, ${children} as ids ${CHATS} and instr(value, '"subComposerIds":["')`);
  return new Map(
    rows.flatMap(({ key, ids }) => list(parseJson(text(ids))).map((id) => [id, text(key).slice(CHAT.length)])),
  );
}

function folderOf(chat: Fields, bubbles: readonly Fields[]): string | undefined {
  const said = bubbles.flatMap((one) => [
    uriToPath(text(list(one.workspaceUris)[0])),
    toNativePath(one.workspaceProjectDir),
  ]);
  // Some versions give Cursor's own folder for the project here.
  const folder = said.find((path) => path && !/[\\/]\.cursor[\\/]projects[\\/]/.test(path));
  const { fsPath, path } = fields(fields(chat.workspaceIdentifier).uri);
  return toNativePath(fsPath) ?? folder ?? toNativePath(path);
}
