import { isHookPayload, readHookPayload } from "../hook-payload.js";
import type { Hooks } from "../source.js";
import { QUESTION_TOOLS } from "./messages.js";

export const hooks: Hooks = {
  claims: isHookPayload,
  read: (payload) => readHookPayload(payload, QUESTION_TOOLS),
  placesBeside: (transcript) => [
    { path: transcript.replace(/(?:\.jsonl)?$/, "/subagents"), keeps: (path) => /agent-[^\\/]*\.jsonl$/.test(path) },
  ],
};
