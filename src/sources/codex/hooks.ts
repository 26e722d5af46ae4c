import { text } from "../../core/fields.js";
import { isHookPayload, readHookPayload } from "../hook-payload.js";
import type { Hooks } from "../source.js";
import { QUESTION_TOOLS } from "./items.js";

export const hooks: Hooks = {
  claims: (payload) =>
    isHookPayload(payload) && ("turn_id" in payload || /rollout-[^\\/]*$/.test(text(payload.transcript_path))),
  read: (payload) => readHookPayload(payload, QUESTION_TOOLS),
};
