/** The older Kimi CLI's log, which has each piece of a stream as it came. */

import { basename, dirname } from "node:path";
import {
  amount,
  contentText,
  type Fields,
  fields,
  parseFields,
  name,
  scalar,
  text,
  timeInSeconds,
} from "../../core/fields.js";
import { MAIN_THREAD } from "../../core/threads.js";
import { Message } from "../message.js";
import type { Reading } from "../reading/reading.js";
import type { Format } from "../source.js";

export const olderWire: Format = {
  name: "kimi-cli",
  version: 3,
  claims: ({ timestamp, message }) => typeof timestamp === "number" && fields(message).type === "TurnBegin",
  read({ timestamp, message, protocol_version }, file) {
    if (protocol_version) file.memory.marksEnds = protocol_version !== "1.1";
    if (!timeInSeconds(timestamp)) return;
    const folder = basename(dirname(file.path));
    file.memory.chat ??= /^[\da-f-]{36}$/.test(folder) ? folder : `kimi-${timeInSeconds(timestamp)}`;
    readOlderMessage(fields(message), MAIN_THREAD, timestamp, file);
  },
};

function readOlderMessage({ type, payload }: Fields, agent: string, timestamp: unknown, file: Reading): void {
  const [{ memory }, body, atMs] = [file, fields(payload), timeInSeconds(timestamp)];
  const thread = file.thread(text(memory.chat), agent);
  const message = new Message(thread, memory, `kimi ${scalar(timestamp)} ${text(body.id ?? body.tool_call_id)}`, atMs);
  if (type === "SubagentEvent" && agent === MAIN_THREAD)
    readOlderMessage(fields(body.event), name(body.agent_id ?? body.task_tool_call_id) ?? "subagent", timestamp, file);
  else if (type === "TurnBegin") {
    if (memory.marksEnds && agent === MAIN_THREAD) message.add({ kind: "begin" });
    message.prompt(contentText(body.user_input));
  } else if (type === "ContentPart") message.piece(text(body.text), undefined);
  // The rest of a call's arguments, which the model is still writing.
  else if (type === "ToolCallPart") message.add({ kind: "note" });
  else if (type === "TurnEnd") message.add({ kind: "end" });
  else if (type === "StepInterrupted") message.add({ kind: "interrupt" });
  else if (type === "ToolCall") {
    const call = fields(body.function);
    message.call({ id: body.id, tool: call.name, input: parseFields(call.arguments) }, undefined);
  } else if (type === "ToolResult") {
    const { output, is_error } = fields(body.return_value);
    message.result(body.tool_call_id, contentText(output), is_error);
  } else if (type === "ApprovalRequest") memory.askedAtMs ??= atMs;
  else if (type === "ApprovalResponse" && memory.askedAtMs) {
    message.add({ kind: "approval" });
    message.add({ kind: "blocked", forMs: Math.max(0, atMs - (amount(memory.askedAtMs) ?? atMs)) });
    memory.askedAtMs = undefined;
  }
}
