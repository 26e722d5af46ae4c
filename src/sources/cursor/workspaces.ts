import { join } from "node:path";
import { fieldsIn, records, text } from "../../core/fields.js";
import { withTables } from "../../platform/foreign-database.js";
import { sidePaths } from "../../platform/side-file.js";
import { workspaceOf } from "../editors.js";

/** The project of each chat. A workspace's own database lists its chats under one key, and holds no sign-in. */
export function workspacesOfChats(storage: string): Map<string, string> {
  return new Map(
    sidePaths(storage).flatMap((folder) => {
      const project = workspaceOf(folder);
      return project === undefined ? [] : chatsOf(folder).map((chat) => [chat, project] as const);
    }),
  );
}

function chatsOf(folder: string): string[] {
  try {
    const [row] = withTables(join(folder, "state.vscdb"), (tables) =>
      tables.select("select cast(value as text) as json from ItemTable where key = 'composer.composerData'"),
    );
    return records(fieldsIn(row?.json).allComposers).map(({ composerId }) => text(composerId));
  } catch {
    // A chat with no project is better than no chat.
    return [];
  }
}
