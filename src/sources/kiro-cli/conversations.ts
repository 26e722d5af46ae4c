/** Runs with `--no-interactive` are rows of a database, which holds the person's sign-in in another table. */

import { type Fields, fields, parseFields, name, records, scalar, text, time } from "../../core/fields.js";
import { FALLBACK_THREAD } from "../../core/threads.js";
import { Message } from "../message.js";
import { readChangedChats } from "../reading/changed-chats.js";
import type { Reading } from "../reading/reading.js";
import type { Format } from "../source.js";

export const conversations: Format = {
  name: "kiro-cli-conversations",
  version: 3,
  isReadWhole: true,
  claims: ({ conversation_id, history }) => typeof conversation_id === "string" && Array.isArray(history),
  read: readConversation,
  readDatabase(tables, file) {
    if (!tables.has("conversations_v2", "value")) return false;
    const summaries = tables.select("select rowid as id, octet_length(value) from conversations_v2");
    readChangedChats(file, summaries, ({ id }) => {
      const [row] = tables.select("select cast(value as text) as value from conversations_v2 where rowid = ?", id);
      readConversation(parseFields(row?.value), file);
    });
    return true;
  },
};

function readConversation({ conversation_id, history }: Fields, file: Reading): void {
  const chat = name(conversation_id);
  if (!chat) return;
  const thread = file.thread(chat, FALLBACK_THREAD);
  for (const exchange of records(history)) {
    const [user, assistant, request] = [
      fields(exchange.user),
      fields(exchange.assistant),
      fields(exchange.request_metadata),
    ];
    const at = (stamp: unknown): Message =>
      new Message(thread, file.memory, `kiro ${text(request.request_id)} ${scalar(stamp)}`, time(stamp));
    const { Prompt, ToolUseResults, CancelledToolUses } = fields(user.content);
    const [sent, typed] = [at(request.request_start_timestamp_ms), fields(Prompt ?? CancelledToolUses).prompt];
    const cwd = name(fields(fields(user.env_context).env_state).current_working_directory);
    thread.metadata.cwd ??= cwd;
    thread.enterFolder(cwd);
    if (typeof typed === "string") sent.prompt(typed);
    for (const { tool_use_id, content, status } of records(fields(ToolUseResults).tool_use_results))
      sent.result(tool_use_id, text(fields(records(content)[0]?.Json).stdout), status === "Error");

    const reply = fields(assistant.ToolUse ?? assistant.Response);
    const calls = records(reply.tool_uses).map(({ id, name, args }) => ({ id, tool: name, input: fields(args) }));
    at(request.stream_end_timestamp_ms).reply(text(reply.content), {
      model: request.model_id,
      calls,
      tokens: request.output_tokens,
    });
  }
}
