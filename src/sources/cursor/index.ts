/** The editor's database, which can be gigabytes. Its `ItemTable` holds the person's sign-in, and is never read. */

import { dirname, join } from "node:path";
import { splitBefore } from "../../core/collections.js";
import {
  type Fields,
  fields,
  list,
  name,
  parseFields,
  parseJson,
  records,
  scalar,
  text,
  time,
} from "../../core/fields.js";
import { uriToPath } from "../../core/paths.js";
import { listSettingsFolders, preferExisting } from "../../platform/app-folders.js";
import { listPathsOrEmpty } from "../../platform/files/optional-files.js";
import { type ForeignDatabase, readForeignDatabase } from "../../platform/sqlite.js";
import { readWorkspaceFolder, toNativePath } from "../editors.js";
import { databaseOnly, readChangedChats } from "../reading/database.js";
import { Message } from "../reading/message.js";
import type { Thread } from "../reading/reading.js";
import type { Source } from "../source.js";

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

export const cursor: Source = {
  name: "cursor",
  label: "Cursor",
  gives: ["subagents", "title"],
  verified: "files",
  places: (environment) =>
    preferExisting(listSettingsFolders(environment, "Cursor")).map((folder) => ({
      path: join(folder, "User", "globalStorage"),
      keeps: (path) => /[\\/]state\.vscdb$/.test(path),
      enters: () => false,
    })),
  formats: [database],
};

/** The project of each chat. A workspace's own database lists its chats under one key, and holds no sign-in. */
export function workspacesOfChats(storage: string): Map<string, string> {
  return new Map(
    listPathsOrEmpty(storage).flatMap((folder) => {
      const project = readWorkspaceFolder(folder);
      return project === undefined ? [] : chatsOf(folder).map((chat) => [chat, project] as const);
    }),
  );
}

function chatsOf(folder: string): string[] {
  try {
    const [row] = readForeignDatabase(join(folder, "state.vscdb"), (tables) =>
      tables.select("select cast(value as text) as json from ItemTable where key = 'composer.composerData'"),
    );
    return records(parseFields(row?.json).allComposers).map(({ composerId }) => text(composerId));
  } catch {
    // A chat with no project is better than no chat.
    return [];
  }
}

/** A bubble is a prompt or one piece of a reply, stamped at its start. A call and its result are one bubble. */

const PROMPT = 1;

export function readBubbles(chat: Fields, bubbles: readonly Fields[], thread: Thread): void {
  const turns = splitBefore(bubbles, ({ type }) => type === PROMPT);
  const memory = {};
  const at = (bubble: Fields, part: string, atMs: number): Message =>
    new Message(thread, memory, `cursor ${text(bubble.bubbleId)} ${startOf(bubble)} ${part}`, atMs);

  for (const turn of turns) {
    const [prompt, ...rest] = turn;
    const pieces = rest.filter(startOf);
    const timing = fields(rest.find(({ timingInfo }) => timingInfo)?.timingInfo);
    const opener = at(prompt, "", startOf(prompt) || time(timing.clientRpcSendTime));
    const untimedCalls = rest.filter((bubble) => toolOf(bubble).name).length;
    if (prompt.type !== PROMPT) continue;
    if (prompt.isSimulatedMsg) opener.wake(text(prompt.text), { untimedCalls });
    else opener.prompt(text(prompt.text), { untimedCalls });

    const model = fields(prompt.modelInfo).modelName ?? fields(chat.modelConfig).modelName;
    const last = rest.at(-1) ?? {};
    const isOver = turn !== turns.at(-1) || chat.status !== "generating";
    const endMs = isOver ? time(timing.clientEndTime) || time(last.completedAtMs) : 0;
    for (const [index, piece] of pieces.entries()) {
      const { name, rawArgs, result, status } = toolOf(piece);
      const [start, next] = [at(piece, "", startOf(piece)), pieces[index + 1]];
      // A call has no end, but it is over when the next piece begins.
      const overByMs = next ? startOf(next) : endMs;
      if (name) start.call({ id: piece.bubbleId, tool: name, input: parseFields(rawArgs) }, model);
      else start.piece(text(piece.text), model);
      if (name && overByMs)
        at(piece, "result", overByMs).result(piece.bubbleId, text(parseFields(result).output), status === "error");
    }
    const lastMs = endMs || (isOver && last.text ? startOf(last) : 0);
    if (lastMs) at(prompt, `${lastMs}`, lastMs).reply(text(last.text), { model });
  }
}

function startOf({ createdAt, startedAtMs }: Fields): number {
  return time(createdAt) || time(startedAtMs);
}

function toolOf({ toolFormerData }: Fields): Fields {
  return fields(toolFormerData);
}
