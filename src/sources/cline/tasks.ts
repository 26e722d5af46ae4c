/** `ui_messages.json`: what the extension's panel showed, each item stamped when it first appeared. */

import { basename, dirname, join } from "node:path";
import { type Fields, fields, name, parseFields, records, scalar, text, time } from "../../core/fields.js";
import { extractPromptFeatures } from "../../core/privacy/text-features.js";
import { readDocumentOrEmpty, readTextOrEmpty } from "../../platform/files/optional-files.js";
import type { Format } from "../reading/format.js";
import { wholeFile } from "../reading/format.js";
import { Message, type ToolCall } from "../reading/message.js";
import type { Memory, Reading, Thread } from "../reading/reading.js";

/** Each extension's folders, and the settings that move them. Roo Code goes on as Zoo Code, with the same files. */
export const EXTENSIONS = {
  cline: { folders: ["saoudrizwan.claude-dev"], settings: [] },
  roo: {
    folders: ["rooveterinaryinc.roo-cline", "zoocodeorganization.zoo-code"],
    settings: ["roo-cline.customStoragePath", "zoo-code.customStoragePath"],
  },
  kilo: { folders: ["kilocode.kilo-code"], settings: ["kilo-code.customStoragePath"] },
} as const;

export type Extension = keyof typeof EXTENSIONS;

const UUID = /^[\da-f]{8}-[\da-f-]{27}$/;

export function taskFormat(extension: Extension): Format {
  return {
    name: `${extension}-task`,
    version: 3,
    claims: (item, path) =>
      typeof item.ts === "number" && /^(?:say|ask)$/.test(text(item.type)) && writerOf(item, path) === extension,
    ...wholeFile(readTask),
  };
}

/** Away from the extension's folder, Kilo's tasks cannot be told from Roo's. */
function writerOf(item: Fields, path: string): string {
  const [host] =
    Object.entries(EXTENSIONS).find(([, { folders }]) =>
      folders.some((folder) => path.toLowerCase().includes(folder)),
    ) ?? [];
  return host ?? ("conversationHistoryIndex" in item || !UUID.test(basename(dirname(path))) ? "cline" : "roo");
}

function readTask(items: readonly Fields[], file: Reading): void {
  const folder = dirname(file.path);
  const id = UUID.test(basename(folder)) || /^\d{13}$/.test(basename(folder)) ? basename(folder) : scalar(items[0]?.ts);
  const listed = (): Fields[] => records(readDocumentOrEmpty(join(folder, "..", "..", "state", "taskHistory.json")));
  const own = parseFields(readTextOrEmpty(join(folder, "history_item.json")));
  const parent = name(own.parentTaskId);
  const thread = file.thread(parent ?? id, parent && id);
  thread.metadata.cwd = name(own.workspace ?? listed().find((task) => task.id === id)?.cwdOnTaskInitialization);
  const task = new Task(thread, file.memory);
  for (const [index, item] of items.entries())
    task.read(item, index === 0 && item.say === "text" ? "task" : text(item.say ?? item.ask));
}

class Task {
  private state: "idle" | "working" | "asking" = "idle";
  /** A call has no end of its own. It is over when the agent does anything else. */
  private call: { readonly id: unknown; output: string } | undefined;
  private model: unknown;
  private lastMs = 0;

  constructor(
    private readonly thread: Thread,
    private readonly memory: Memory,
  ) {}

  read(item: Fields, kind: string): void {
    const [said, count] = [text(item.text), this.thread.events.length];
    // These are also written when an old task is opened, so their own time is no work.
    const isResume = kind.startsWith("resume_");
    const atMs = isResume ? this.lastMs : time(item.ts);
    const message = new Message(this.thread, this.memory, `cline ${kind} ${atMs}`, atMs);
    const call = callOf(item, kind);
    this.model = fields(item.modelInfo).modelId ?? this.model;
    if (this.call && (call || /^(?:api_req_started|completion_result|followup)$/.test(kind))) {
      message.result(this.call.id, this.call.output);
      this.call = undefined;
    }
    if (call) {
      message.call(call, this.model);
      this.call = { id: call.id, output: "" };
    } else if (kind === "command_output" && this.call) {
      this.call.output += said;
      message.add({ kind: "note" });
    } else if (isResume && this.state === "working") {
      message.add({ kind: "interrupt" });
      [this.state, this.call] = ["idle", undefined];
    } else if (kind === "task" || kind === "user_feedback") this.hear(said, message);
    else if (kind === "api_req_started") this.request(parseFields(said), message);
    else if (this.state === "working") this.speak(kind, said, message);
    if (this.thread.events.length > count) this.lastMs = atMs;
  }

  private hear(typed: string, message: Message): void {
    if (this.state === "idle") message.prompt(typed);
    else if (this.state === "asking") message.add({ kind: "answer", features: extractPromptFeatures(typed) });
    else message.add({ kind: "note", typed: true });
    this.state = "working";
  }

  /** A button sets the agent to work with no text. */
  private request({ tokensOut }: Fields, message: Message): void {
    message.add({ kind: ({ idle: "wake", asking: "answer", working: "note" } as const)[this.state] });
    this.thread.countTokens(tokensOut);
    this.state = "working";
  }

  private speak(kind: string, said: string, message: Message): void {
    if (kind === "text" || kind === "reasoning") message.piece(kind === "text" ? said : "", this.model);
    else if (kind === "completion_result" || kind === "plan_mode_respond") {
      message.reply(text(parseFields(said).response) || said, { model: this.model });
      this.state = "idle";
    } else if (kind === "followup") {
      message.add({ kind: "question", tool: "ask_followup_question", model: name(this.model) });
      this.state = "asking";
    } else if (kind === "api_req_failed" || kind === "mistake_limit_reached") {
      message.add({ kind: "error" });
      this.state = "idle";
    }
  }
}

function callOf({ ts: id, text: said }: Fields, kind: string): ToolCall | undefined {
  if (kind === "command") return { id: scalar(id), tool: "execute_command", input: { command: said } };
  if (kind === "tool") return { id: scalar(id), tool: parseFields(said).tool, input: {} };
  return /^(?:use_mcp_server|browser_action_launch)$/.test(kind)
    ? { id: scalar(id), tool: kind, input: {} }
    : undefined;
}
