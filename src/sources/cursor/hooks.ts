import { list, text } from "../../core/fields.js";
import { toNativePath } from "../editors.js";
import { defineHooks } from "../hook-payload.js";

/**
 * Claude Code's name for each Cursor event. A key is Cursor's event name, optionally followed by the payload's
 * `status`.
 */
const EVENTS: Readonly<Record<string, string>> = {
  BeforeSubmitPrompt: "UserPromptSubmit",
  "Stop aborted": "Interrupt",
  "Stop error": "StopFailure",
};

/** Cursor runs the hooks in Claude Code's settings too. */
export const hooks = defineHooks("cursor", {
  claims: (payload) => "cursor_version" in payload || "conversation_id" in payload,
  runsOthersHooks: true,
  translateFields({ hook_event_name, conversation_id, workspace_roots, status }) {
    const event = text(hook_event_name).replace(/^./, (first) => first.toUpperCase());
    return {
      hook_event_name: EVENTS[`${event} ${status}`] ?? EVENTS[event] ?? event,
      session_id: conversation_id,
      cwd: toNativePath(list(workspace_roots)[0]),
      // The transcript that Cursor names has no times, and so is of no use.
      transcript_path: undefined,
    };
  },
});
