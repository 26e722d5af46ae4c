import { join } from "node:path";
import { text } from "../../core/fields.js";
import { editorFolders, nativePath, workspaceOf } from "../editors.js";
import { hooksInDialect } from "../hook-payload.js";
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
    editorFolders(environment).flatMap((user) => [
      {
        path: join(user, "workspaceStorage"),
        keeps: (path) => IN_WORKSPACE.test(path),
        enters: (path) => ON_THE_WAY.test(path),
      },
      { path: join(user, "globalStorage", "emptyWindowChatSessions"), keeps: (path) => /\.jsonl?$/.test(path) },
    ]),
  factsBeside(path) {
    const storage = IN_WORKSPACE.exec(path)?.[1];
    return storage === undefined ? undefined : { cwd: workspaceOf(storage) };
  },
  // VS Code runs the hooks in Claude Code's and Copilot CLI's settings too.
  hooks: hooksInDialect({
    claims: (payload) => /[\\/]GitHub\.copilot-chat[\\/]/i.test(text(payload.transcript_path)),
    runsOthersHooks: true,
    fieldsOf: ({ cwd, session_id, sessionId, hook_event_name, hookEventName }) => ({
      cwd: nativePath(cwd),
      session_id: session_id ?? sessionId,
      hook_event_name: hook_event_name ?? hookEventName,
    }),
  }),
  formats: [session, events],
};
