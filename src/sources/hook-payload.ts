/** The payload that Claude Code gives its hooks, which other agents have taken up. */

import type { Signal } from "../core/events.js";
import type { Fields } from "../core/fields.js";
import { amount, fields, flag, list, name, text, time } from "../core/fields.js";
import { hashRef } from "../core/hash.js";
import { extractPromptFeatures } from "../core/privacy/text-features.js";
import type { HookCall, Hooks } from "./source.js";
import { createCallEvent, isQuestionTool } from "./tools/calls.js";

export function readHookPayload(payload: Fields, questionTools: Pick<ReadonlySet<string>, "has">): HookCall | null {
  const said = signalOf(payload, questionTools);
  return (
    said && {
      chat: name(payload.session_id) ?? "",
      cwd: name(payload.cwd),
      transcript: name(payload.transcript_path),
      ref: hashRef(payload.prompt_id ?? payload.turn_id),
      signal: { kind: "signal", agent: name(payload.agent_id), ...said },
    }
  );
}

type Dialect = {
  /** Whether a payload is this agent's, where the hook's command does not say so. */
  readonly claims?: (payload: Fields) => boolean;
  readonly runsOthersHooks?: true;
  readonly program?: RegExp;
  /** Claude Code's name for each event that this agent calls otherwise. */
  readonly events?: Readonly<Record<string, string>>;
  /** Likewise, Claude Code's fields from this agent's. */
  readonly fieldsOf?: (payload: Fields) => Fields;
};

/** The hooks of an agent whose payload is like Claude Code's. */
export function defineHooks(
  source: string,
  { claims = () => false, runsOthersHooks, program, events = {}, fieldsOf }: Dialect = {},
): Hooks {
  return {
    source,
    claims,
    runsOthersHooks,
    program,
    read(payload) {
      const event = text(payload.hook_event_name);
      const translated = { ...payload, hook_event_name: events[event] ?? event, ...fieldsOf?.(payload) };
      if (!isHookPayload(translated)) throw new Error(NOT_A_PAYLOAD);
      const call = readHookPayload(translated, { has: isQuestionTool });
      return call && { ...call, atMs: time(payload.timestamp) };
    },
  };
}

export const NOT_A_PAYLOAD = "the payload names no chat or no event";

/** An event of nem's own naming: whatever the person was asked, the agent is at work again. */
export const GOES_ON = "GoesOn";

export function isHookPayload(payload: Fields): boolean {
  return name(payload.session_id) !== undefined && name(payload.hook_event_name) !== undefined;
}

function signalOf(payload: Fields, questionTools: Pick<ReadonlySet<string>, "has">): Omit<Signal, "kind"> | null {
  const tool = name(payload.tool_name);
  const isQuestion = questionTools.has(tool ?? "");
  const activity = tool && createCallEvent(tool, fields(payload.tool_input), undefined).activity;
  switch (payload.hook_event_name) {
    case "SessionStart":
      return { says: payload.source === "compact" ? "compacted" : "started" };
    case "PreCompact":
      return { says: "compacting" };
    case "PostCompact":
      return { says: "compacted" };
    case "UserPromptSubmit": {
      const prompt = text(payload.prompt);
      if (
        /^<(?:task-notification|teammate-message)\b/.test(prompt) ||
        /_wakeup$|^(?:system|poll_event)$/.test(text(payload.source))
      )
        return { says: "wake" };
      const command = flag(/^\/[\w:-]+(?:\s|$)/.test(prompt));
      const features = "prompt" in payload ? extractPromptFeatures(prompt) : undefined;
      return { says: "prompt", features, command, mode: name(payload.permission_mode) };
    }
    case GOES_ON:
      return { says: isQuestion ? "question" : "resumed", tool };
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
      return /^(?:permission_prompt|elicitation_dialog|ToolPermission)$/.test(text(payload.notification_type))
        ? { says: "permission" }
        : null;
    case "SubagentStop":
      return name(payload.agent_id) ? { says: "subagent-done" } : null;
    case "Stop":
      return { says: list(payload.background_tasks).map(fields).some(holdsTurnOpen) ? "waiting" : "stopped" };
    case "StopFailure":
      return { says: "stopped", reason: payload.error === "rate_limit" ? "limit" : "error" };
    case "Interrupt":
      return { says: "stopped", reason: "interrupted" };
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
