import { text } from "../../core/fields.js";
import { defineHooks, GOES_ON } from "../hook-payload.js";

/** A call's hook runs once the call is allowed. */
export const hooks = defineHooks("gemini-cli", {
  program: /(?:^|\/)gemini(?:\.js)?$|\/gemini-cli\/dist\/index\.js$/,
  claims: (payload) => "timestamp" in payload && /[\\/]chats[\\/]session-[^\\/]*$/.test(text(payload.transcript_path)),
  events: { BeforeAgent: "UserPromptSubmit", BeforeTool: GOES_ON, AfterTool: "PostToolUse", AfterAgent: "Stop" },
});
