import { flag } from "../../core/fields.js";
import { isHookPayload, readHookPayload } from "../hook-payload.js";
import type { Hooks } from "../source.js";
import { QUESTION_TOOLS } from "./messages.js";

export const hooks: Hooks = {
  claims: isHookPayload,
  read(payload, { variables }) {
    const call = readHookPayload(payload, QUESTION_TOOLS);
    const entry = variables.CLAUDE_CODE_ENTRYPOINT ?? "";
    return (
      call && {
        ...call,
        signal: { ...call.signal, headless: flag(entry === "sdk-cli") },
        isAttended: !/^sdk-|^mcp$|action/.test(entry),
      }
    );
  },
  placesBeside: (transcript) => [
    { path: transcript.replace(/(?:\.jsonl)?$/, "/subagents"), keeps: (path) => /agent-[^\\/]*\.jsonl$/.test(path) },
  ],
};
