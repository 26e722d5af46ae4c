import { text } from "../../core/fields.js";
import { defineHooks } from "../hook-payload.js";

/** Copilot CLI's payload is recognised by having a `timestamp` field, and by the file name of its transcript. */
export const hooks = defineHooks("copilot-cli", {
  program: /(?:^|\/)copilot$|\/@github\/copilot\/index\.js$/,
  claims: (payload) => "timestamp" in payload && /[\\/]events\.jsonl$/.test(text(payload.transcript_path)),
});
