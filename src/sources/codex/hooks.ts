import { text } from "../../core/fields.js";
import { sideText } from "../../platform/side-file.js";
import { isHookPayload, readHookPayload } from "../hook-payload.js";
import type { Hooks } from "../source.js";

/** The tools that stop the agent until the person answers. */
export const QUESTION_TOOLS = new Set(["request_user_input"]);

export const hooks: Hooks = {
  source: "codex",
  claims: (payload) =>
    isHookPayload(payload) && ("turn_id" in payload || /rollout-[^\\/]*$/.test(text(payload.transcript_path))),
  read(payload, { variables }) {
    const call = readHookPayload(payload, QUESTION_TOOLS);
    if (call?.signal.says !== "prompt") return call;
    // Only the rollout's header tells `codex exec` from the rest.
    const source = /"source": ?"(\w+)"/.exec(sideText(call.transcript ?? ""))?.[1];
    // Codex's daemon signs its rollouts as the editor does. A chat that it only resumed shows it by the daemon's PATH.
    const isFromSharedServer = source === "vscode" || /[\\/]app-server-daemon[\\/]/.test(variables.PATH ?? "");
    return { ...call, isAttended: source === "cli" || source === "vscode", isFromSharedServer };
  },
};
