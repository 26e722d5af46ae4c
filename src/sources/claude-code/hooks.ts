import type { EventOf, Signal } from "../../core/events.js";
import { amount, type Fields, fields, flag, list, name, text } from "../../core/fields.js";
import { keyOf, refOf } from "../../core/hash.js";
import { promptTraits } from "../../core/text-features.js";
import { callEvent } from "../tools.js";

/** What is kept of one call of a hook. */
export type Report = {
  readonly chat: string;
  readonly source: string;
  readonly cwd: string | undefined;
  readonly transcript: string | undefined;
  readonly signal: EventOf<"signal">;
};

const QUESTION_TOOLS = new Set(["AskUserQuestion", "ExitPlanMode", "request_user_input"]);

/** Reads the payload that Claude Code or Codex gives a hook. It is null for an event that changes nothing. */
export function reportOf(payload: Fields, atMs: number, nonce: string): Report | null {
  const chat = name(payload.session_id);
  if (!chat || !name(payload.hook_event_name)) throw new Error("the payload has no session_id or no hook_event_name");
  const said = signalOf(payload);
  if (!said) return null;
  const transcript = name(payload.transcript_path);
  const isCodex = "turn_id" in payload || /rollout-[^\\/]*$/.test(transcript ?? "");
  const identity = { key: keyOf(`${chat} ${atMs} ${nonce}`), atMs, ref: refOf(payload.prompt_id ?? payload.turn_id) };
  return {
    chat,
    source: isCodex ? "codex" : "claude-code",
    cwd: name(payload.cwd),
    transcript,
    signal: { ...identity, kind: "signal", agent: name(payload.agent_id), ...said },
  };
}

function signalOf(payload: Fields): Omit<Signal, "kind"> | null {
  const tool = name(payload.tool_name);
  const isQuestion = QUESTION_TOOLS.has(tool ?? "");
  const activity = tool && callEvent(tool, fields(payload.tool_input), undefined).activity;
  switch (payload.hook_event_name) {
    case "SessionStart":
      return payload.source === "compact" ? null : { says: "started" };
    case "UserPromptSubmit": {
      const prompt = text(payload.prompt);
      if (prompt.startsWith("<task-notification>")) return { says: "wake" };
      const command = flag(/^\/[\w:-]+(?:\s|$)/.test(prompt));
      return { says: "prompt", traits: promptTraits(prompt), command, mode: name(payload.permission_mode) };
    }
    case "PreToolUse":
      return isQuestion ? { says: "question", tool } : { says: "tool", tool, activity: activity || undefined };
    case "PermissionRequest":
      return { says: isQuestion ? "question" : "permission", tool };
    case "PostToolUse":
    case "PostToolUseFailure":
    case "PermissionDenied":
      return { says: "tool-done", tool, activity: activity || undefined, ranMs: amount(payload.duration_ms) };
    case "Notification":
      if (payload.notification_type === "idle_prompt") return { says: "idle" };
      return /^(?:permission_prompt|elicitation_dialog)$/.test(text(payload.notification_type))
        ? { says: "permission" }
        : null;
    case "SubagentStop":
      return name(payload.agent_id) ? { says: "subagent-done" } : null;
    case "Stop":
      return { says: list(payload.background_tasks).map(fields).some(holdsTurnOpen) ? "waiting" : "stopped" };
    case "StopFailure":
    case "Interrupt":
      return { says: "stopped" };
    case "SessionEnd":
      return { says: "ended" };
    default:
      return null;
  }
}

/** A shell or a monitor may run for ever, as a dev server does. */
function holdsTurnOpen({ type, status = "running" }: Fields): boolean {
  return (type === "subagent" || type === "workflow") && (status === "running" || status === "pending");
}
