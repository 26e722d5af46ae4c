import { join } from "node:path";
import { list, text } from "../../core/fields.js";
import { present, settingsFolders } from "../../platform/app-folders.js";
import { nativePath } from "../editors.js";
import { hooksInDialect } from "../hook-payload.js";
import type { Source } from "../source.js";
import { database } from "./database.js";

const EVENTS: Readonly<Record<string, string>> = {
  BeforeSubmitPrompt: "UserPromptSubmit",
  "Stop aborted": "Interrupt",
  "Stop error": "StopFailure",
};

export const cursor: Source = {
  name: "cursor",
  label: "Cursor",
  gives: ["subagents", "title"],
  verified: "files",
  places: (environment) =>
    present(settingsFolders(environment, "Cursor")).map((folder) => ({
      path: join(folder, "User", "globalStorage"),
      keeps: (path) => /[\\/]state\.vscdb$/.test(path),
      enters: () => false,
    })),
  // Cursor runs the hooks in Claude Code's settings too. The transcript that it names has no times.
  hooks: hooksInDialect({
    claims: (payload) => "cursor_version" in payload || "conversation_id" in payload,
    runsOthersHooks: true,
    fieldsOf({ hook_event_name, conversation_id, workspace_roots, status }) {
      const event = text(hook_event_name).replace(/^./, (first) => first.toUpperCase());
      return {
        hook_event_name: EVENTS[`${event} ${status}`] ?? EVENTS[event] ?? event,
        session_id: conversation_id,
        cwd: nativePath(list(workspace_roots)[0]),
        transcript_path: undefined,
      };
    },
  }),
  formats: [database],
};
