import { flag } from "../../core/fields.js";
import { isHookPayload, readHookPayload } from "../hook-payload.js";
import type { Hooks } from "../source.js";

/** The tools that stop the agent until the person answers. */
export const QUESTION_TOOLS = new Set(["AskUserQuestion", "ExitPlanMode"]);

export const hooks: Hooks = {
  source: "claude-code",
  program: /(?:^|\/)claude(?:\.exe)?$|\/claude\/versions\/[^/]+$|\/claude-code\/cli\.js$/,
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
};
