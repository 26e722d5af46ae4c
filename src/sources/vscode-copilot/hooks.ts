import { text } from "../../core/fields.js";
import { toNativePath } from "../editors.js";
import { defineHooks } from "../hook-payload.js";

/** VS Code runs the hooks in Claude Code's and Copilot CLI's settings too. */
export const hooks = defineHooks("vscode-copilot", {
  claims: (payload) => /[\\/]GitHub\.copilot-chat[\\/]/i.test(text(payload.transcript_path)),
  runsOthersHooks: true,
  translateFields: ({ cwd, session_id, sessionId, hook_event_name, hookEventName }) => ({
    cwd: toNativePath(cwd),
    session_id: session_id ?? sessionId,
    hook_event_name: hook_event_name ?? hookEventName,
  }),
});
