import { join } from "node:path";
import { parseFields, records, text } from "../../core/fields.js";
import { readForeignDatabase } from "../../platform/foreign-database.js";
import { listPathsOrEmpty } from "../../platform/side-file.js";
import { readWorkspaceFolder } from "../editors.js";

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
