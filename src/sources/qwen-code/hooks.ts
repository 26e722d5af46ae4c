import { text } from "../../core/fields.js";
import { defineHooks, GOES_ON } from "../hook-payload.js";

/** Qwen Code runs `PreToolUse` only after a call is allowed, so that event shows that the agent has resumed work. */
export const hooks = defineHooks("qwen-code", {
  program: /(?:^|\/)qwen$|\/qwen-code\/(?:lib\/)?cli(?:-entry)?\.js$/,
  claims: (payload) => "timestamp" in payload && /[\\/]chats[\\/][\da-f-]+\.jsonl$/.test(text(payload.transcript_path)),
  events: { PreToolUse: GOES_ON },
});
