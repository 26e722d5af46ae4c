import { flag } from "../../core/fields.js";
import { isHookPayload, readHookPayload } from "../hook-payload.js";
import type { Hooks } from "../source.js";
import { QUESTION_TOOLS } from "./messages.js";

export const hooks: Hooks = {
  claims: isHookPayload,
  read(payload, { variables }) {
    const call = readHookPayload(payload, QUESTION_TOOLS);
    return (
      call && { ...call, signal: { ...call.signal, headless: flag(variables.CLAUDE_CODE_ENTRYPOINT === "sdk-cli") } }
    );
  },
  placesBeside: (transcript) => [
    { path: transcript.replace(/(?:\.jsonl)?$/, "/subagents"), keeps: (path) => /agent-[^\\/]*\.jsonl$/.test(path) },
  ],
};
