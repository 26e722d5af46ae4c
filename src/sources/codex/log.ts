/** What `codex exec --json` prints, with or without its stderr. It has no times, and no prompt. */

import type { EventData } from "../../core/events.js";
import { LOG_THREAD, UNKNOWN_TIME } from "../../core/events.js";
import type { Fields } from "../../core/fields.js";
import { amount, fields, flag, name, text } from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import type { Format } from "../reading/format.js";
import { markUntimedLogs } from "../reading/format.js";
import type { Reading } from "../reading/reading.js";
import { createCallEvent } from "../tools/calls.js";
import { errorOf, UNAVAILABLE } from "./errors.js";

const TOOLS: Readonly<Record<string, string>> = {
  command_execution: "exec_command",
  file_change: "apply_patch",
  mcp_tool_call: "mcp",
  web_search: "web_search",
};

export const log: Format = {
  name: "codex-log",
  version: 2,

  claims: (record) => record.type === "thread.started" && typeof record.thread_id === "string",

  read(record, file) {
    const { memory } = file;
    if (record.type === "thread.started" && memory.chat !== record.thread_id)
      Object.assign(memory, { chat: name(record.thread_id), digest: hashKey(text(record.thread_id)) });
    add(file, eventsOf(record, file), JSON.stringify(record), hashRef(fields(record.item).id));
  },

  readLine(line, file) {
    if (!file.memory.isInTurn || !line.includes(`error=${UNAVAILABLE}`)) return false;
    add(
      file,
      [
        { kind: "question", tool: "request_user_input" },
        { kind: "answer", failed: true },
      ],
      UNAVAILABLE,
      0,
    );
    return true;
  },

  finish: markUntimedLogs,
};

/** Ids start again in each run, so a key is made of all that the chat has printed so far. */
function add(file: Reading, events: readonly EventData[], printed: string, ref: number): void {
  const { memory } = file;
  if (!memory.chat || events.length === 0) return;
  memory.digest = hashKey(printed, amount(memory.digest));
  for (const [index, data] of events.entries())
    file.thread(text(memory.chat), LOG_THREAD).add(hashKey(String(memory.digest), index), UNKNOWN_TIME, data, ref);
}

function eventsOf({ type, item, error }: Fields, { memory }: Reading): EventData[] {
  if (text(type).startsWith("turn.")) memory.isInTurn = flag(type === "turn.started");
  switch (type) {
    case "turn.started":
      return [
        { kind: "begin", headless: true },
        { kind: "prompt", headless: true },
      ];
    case "turn.completed":
      return [{ kind: "end" }];
    case "turn.failed":
      return [errorOf(fields(error), UNKNOWN_TIME), { kind: "end" }];
    case "item.started":
    case "item.completed":
      return itemEvents(fields(item), type === "item.completed", memory);
    default:
      return [];
  }
}

function itemEvents(item: Fields, isCompleted: boolean, memory: Reading["memory"]): EventData[] {
  if (item.type === "agent_message" && isCompleted) return [{ kind: "reply" }];
  const [tool, started] = [TOOLS[text(item.type)], `started ${text(item.id)}`];
  if (typeof tool !== "string") return [];
  const call = memory[started] ? [] : [createCallEvent(tool, item, undefined)];
  if (isCompleted) delete memory[started];
  else memory[started] = true;
  const neverRan = item.status === "declined" || (item.status === "failed" && item.exit_code === null);
  const failed = flag(neverRan || item.status === "failed");
  return isCompleted ? [...call, { kind: "result", failed, denied: flag(neverRan) }] : call;
}
