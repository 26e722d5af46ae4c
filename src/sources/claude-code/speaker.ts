/**
 * Identifies who or what wrote a `user` record that holds no tool result. Claude Code saves many things other than
 * prompts as `user` records.
 */

import { type Fields, fields, findTagText, text } from "../../core/fields.js";
import { splitHostContext } from "../editors.js";

type Speaker =
  | { readonly is: "person"; readonly typed: string; readonly isCommand?: true }
  /** A timer, a teammate or a finished task, which sets the agent to work. */
  | { readonly is: "machine" }
  /** The client added text for the model, such as a summary or a skill's instructions. */
  | { readonly is: "injection" }
  /** A Stop hook sent the agent back to work. */
  | { readonly is: "stop-feedback" }
  | { readonly is: "interrupt" }
  /** The output of a slash command that the client handled by itself. */
  | { readonly is: "local-output" }
  /** The output of the person's own `!` command. */
  | { readonly is: "shell-output" }
  /** The warning that the client writes before a command's records. */
  | { readonly is: "caveat" }
  /** A resumed client closed what the last process left open. */
  | { readonly is: "restart" }
  /** A record that gives no event. */
  | { readonly is: "bookkeeping" };

/** How a message or a result begins when the person has stopped the agent. */
export const INTERRUPT = "[Request interrupted by user";

/**
 * Matches the message that a resumed client writes to close a call, or a subagent's work, that the previous process
 * left open.
 */
export const SESSION_ENDED = /^\[(?:Tool call|Request) interrupted: the session ended/;

export const SLASH_COMMAND = /^\/[\w:-]+(?:\s|$)/;

const MACHINE_MESSAGE =
  /^(?:<(?:task-notification|teammate-message|scheduled-task|ci-monitor-event|tick|goal|session-start-hook)\b|Another Claude)/;

/** The order of the checks matters, since one record can have the marks of several speakers. */
export function identifySpeaker(record: Fields, content: string, hasImage: boolean): Speaker {
  const message = content.trimStart();
  if (record.isCompactSummary || message.startsWith("This session is being continued")) return { is: "injection" };
  // A `queueTranscriptOnly` record is dated at a resume, and no reply follows it, so it must not open a turn.
  if (record.queueTranscriptOnly) return { is: "bookkeeping" };
  if (record.isMeta && message.startsWith("Continue from where you left off")) return { is: "restart" };
  if (SESSION_ENDED.test(message)) return { is: "restart" };
  const origin = fields(record.origin).kind;
  if ((origin !== undefined && origin !== "human") || record.promptSource === "system") return { is: "machine" };
  if (message.startsWith("<local-command-caveat>") || message.startsWith("Caveat: The messages"))
    return { is: "caveat" };
  if (message.startsWith("Stop hook feedback")) return { is: "stop-feedback" };
  if (record.isMeta) return { is: "injection" };
  if (message.startsWith(INTERRUPT)) return { is: "interrupt" };
  if (MACHINE_MESSAGE.test(message)) return { is: "machine" };
  if (/^<local-command-std(?:out|err)>/.test(message)) return { is: "local-output" };
  if (/^<bash-std(?:out|err)>/.test(message)) return { is: "shell-output" };
  if (message.startsWith("<bash-input>")) return { is: "bookkeeping" };
  if (/^<command-(?:name|message)>/.test(message)) {
    const command = `${findTagText(message, "command-name")} ${findTagText(message, "command-args")}`;
    return { is: "person", typed: command, isCommand: true };
  }
  const { typed, hasAttachment } = splitHostContext(message);
  return typed !== "" || hasAttachment || hasImage ? { is: "person", typed } : { is: "injection" };
}

/** How many leading characters of a message are searched for `<observed_from_primary_session>`. */
const OBSERVER_TAG_CHARS = 20_000;

/**
 * Whether a message shows that its chat is an observer. An observer is a chat that a memory plugin runs through the
 * SDK, and prompts with each step of the person's own chat.
 */
export function isObserverMessage({ entrypoint, cwd }: Fields, message: string): boolean {
  const quotesSteps =
    entrypoint !== "cli" && message.slice(0, OBSERVER_TAG_CHARS).includes("<observed_from_primary_session>");
  return quotesSteps || /[\\/]observer-sessions(?:[\\/]|$)/.test(text(cwd));
}
