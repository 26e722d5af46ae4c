import { text } from "../../core/fields.js";
import { defineHooks, GOES_ON } from "../hook-payload.js";

/** Gemini CLI runs `BeforeTool` only after a call is allowed, so that event shows that the agent has resumed work. */
export const hooks = defineHooks("gemini-cli", {
  program: /(?:^|\/)gemini(?:\.js)?$|\/gemini-cli\/dist\/index\.js$/,
  claims: (payload) => "timestamp" in payload && /[\\/]chats[\\/]session-[^\\/]*$/.test(text(payload.transcript_path)),
  events: { BeforeAgent: "UserPromptSubmit", BeforeTool: GOES_ON, AfterTool: "PostToolUse", AfterAgent: "Stop" },
});
