/** Sets up pi, which has no command hooks. An extension reports its events to `nem hook`. */

import { join } from "node:path";
import { GOES_ON } from "../hook-payload.js";
import { setUpHooksInPlugin } from "../setup/plugin.js";
import { piHome } from "./home.js";

/**
 * The extension's code. pi may retry a failed request, so a failure is reported only at `agent_settled`, when no retry
 * is left. If you change this text, add its new hash in `setup/own-file.ts`.
 */
const BODY = `
export default function (pi) {
  let stopReason;
  const say = (name, { cwd, sessionManager: chat }, more) =>
    tell(name, () => ({ session_id: chat.getSessionId(), transcript_path: chat.getSessionFile(), cwd, ...more }));
  const on = (event, handle) =>
    pi.on(event, (...heard) => {
      try {
        handle(...heard);
      } catch {}
    });
  on("before_agent_start", ({ prompt }, context) => say("UserPromptSubmit", context, { prompt }));
  on("ui_prompt_start", (_, context) => context.isIdle() || say("PermissionRequest", context, { tool_name: "question" }));
  on("ui_prompt_end", (_, context) => context.isIdle() || say("${GOES_ON}", context));
  on("agent_end", ({ messages }, context) => {
    stopReason = messages.findLast(({ role }) => role === "assistant")?.stopReason;
    if (stopReason !== "error") say(stopReason === "aborted" ? "Interrupt" : "Stop", context);
  });
  on("agent_settled", (_, context) => stopReason === "error" && say("StopFailure", context));
  on("session_before_compact", (_, context) => say("PreCompact", context));
  on("session_compact", (_, context) => say("PostCompact", context));
  on("session_compact_failed", (_, context) => say("PostCompact", context));
  on("session_shutdown", ({ reason }, context) => reason === "reload" || say("SessionEnd", context));
}
`;

export default setUpHooksInPlugin({ source: "pi", home: piHome, file: join("extensions", "nem.ts") }, BODY);
