import { type Fields, fields, findTagText, text } from "../../core/fields.js";
import { splitHostContext } from "../editors.js";

/** Who or what wrote a `user` record that holds no tool result. */
export type Speaker =
  | { readonly is: "person"; readonly said: string; readonly command?: true }
  | {
      readonly is:
        | "machine"
        | "injection"
        | "stop-feedback"
        | "interrupt"
        | "local-output"
        | "shell-output"
        | "caveat"
        | "restart"
        | "bookkeeping";
    };

export const INTERRUPT = "[Request interrupted by user";

/** How a resumed client closes a call or a subagent's work, which the last process left open. */
export const SESSION_ENDED = /^\[(?:Tool call|Request) interrupted: the session ended/;

export const SLASH_COMMAND = /^\/[\w:-]+(?:\s|$)/;

const MACHINE =
  /^(?:<(?:task-notification|teammate-message|scheduled-task|ci-monitor-event|tick|goal|session-start-hook)\b|Another Claude)/;

export function speakerOf(record: Fields, content: string, hasImage: boolean): Speaker {
  const said = content.trimStart();
  if (record.isCompactSummary || said.startsWith("This session is being continued")) return { is: "injection" };
  // It is stamped at the time of a resume, and no reply follows.
  if (record.queueTranscriptOnly) return { is: "bookkeeping" };
  if ((record.isMeta && said.startsWith("Continue from where you left off")) || SESSION_ENDED.test(said))
    return { is: "restart" };
  const origin = fields(record.origin).kind;
  if ((origin !== undefined && origin !== "human") || record.promptSource === "system") return { is: "machine" };
  if (said.startsWith("<local-command-caveat>") || said.startsWith("Caveat: The messages")) return { is: "caveat" };
  if (said.startsWith("Stop hook feedback")) return { is: "stop-feedback" };
  if (record.isMeta) return { is: "injection" };
  if (said.startsWith(INTERRUPT)) return { is: "interrupt" };
  if (MACHINE.test(said)) return { is: "machine" };
  if (/^<local-command-std(?:out|err)>/.test(said)) return { is: "local-output" };
  if (/^<bash-std(?:out|err)>/.test(said)) return { is: "shell-output" };
  if (said.startsWith("<bash-input>")) return { is: "bookkeeping" };
  if (/^<command-(?:name|message)>/.test(said)) {
    return {
      is: "person",
      said: `${findTagText(said, "command-name")} ${findTagText(said, "command-args")}`,
      command: true,
    };
  }
  const { typed, hasAttachment } = splitHostContext(said);
  return typed !== "" || hasAttachment || hasImage ? { is: "person", said: typed } : { is: "injection" };
}

/** A memory plugin runs a chat of its own through the SDK, and prompts it with each step of the person's. */
export function isObserver({ entrypoint, cwd }: Fields, said: string): boolean {
  const isSentSteps = entrypoint !== "cli" && said.slice(0, 20_000).includes("<observed_from_primary_session>");
  return isSentSteps || /[\\/]observer-sessions(?:[\\/]|$)/.test(text(cwd));
}
