import { join } from "node:path";
import { listEditorFolders, readWorkspaceFolder } from "../editors.js";
import type { Source } from "../source.js";
import { events } from "./events.js";
import { session } from "./session.js";

const IN_WORKSPACE =
  /^(.*[\\/]workspaceStorage[\\/][^\\/]+)[\\/](?:chatSessions|GitHub\.copilot-chat[\\/]transcripts)[\\/][^\\/]+\.jsonl?$/;
const ON_THE_WAY =
  /[\\/]workspaceStorage[\\/][^\\/]+(?:[\\/](?:chatSessions|GitHub\.copilot-chat(?:[\\/]transcripts)?))?$/;

export const vscodeCopilot: Source = {
  name: "vscode-copilot",
  label: "Copilot in VS Code",
  gives: ["interrupts", "title"],
  verified: "files",
  places: (environment) =>
    listEditorFolders(environment).flatMap((user) => [
      {
        path: join(user, "workspaceStorage"),
        keeps: (path) => IN_WORKSPACE.test(path),
        enters: (path) => ON_THE_WAY.test(path),
      },
      { path: join(user, "globalStorage", "emptyWindowChatSessions"), keeps: (path) => /\.jsonl?$/.test(path) },
    ]),
  readSideFacts(path) {
    const storage = IN_WORKSPACE.exec(path)?.[1];
    return storage === undefined ? undefined : { cwd: readWorkspaceFolder(storage) };
  },
  formats: [session, events],
};
