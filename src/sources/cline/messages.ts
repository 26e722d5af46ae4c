/** Today's Cline: one document of messages, beside a manifest. */

import { basename, dirname } from "node:path";
import {
  contentText,
  type Fields,
  fields,
  flag,
  name,
  parseFields,
  records,
  scalar,
  text,
  time,
} from "../../core/fields.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import type { Format } from "../reading/format.js";
import { listToolCalls, Message } from "../reading/message.js";
import type { SideFacts } from "../source.js";

const ENDING = /\.messages\.json$/;
/** A headless run ends with this call, and with no reply after it. */
const LAST_CALL = "submit_and_exit";

export const messages: Format = {
  name: "cline",
  version: 3,
  isReadWhole: true,
  claims: ({ agent, sessionId, messages }) =>
    typeof agent === "string" && typeof sessionId === "string" && Array.isArray(messages),
  read(document, file) {
    const chat = name(document.sessionId);
    if (!chat) return;
    const isSubagent = /^(?:subagent|teammate)$/.test(text(document.agent));
    const thread = isSubagent ? file.thread(basename(dirname(file.path)), basename(file.path)) : file.thread(chat);
    const all = records(document.messages);
    const submissions = new Set<unknown>();
    for (const one of all)
      readMessage(
        one,
        new Message(thread, file.memory, `cline ${text(one.id)} ${scalar(one.ts)}`, time(one.ts)),
        submissions,
      );
    if (isSubagent) return;

    const manifest = manifestOf(file.path);
    const [{ title, fork }, endedAtMs] = [fields(manifest.metadata), time(manifest.ended_at)];
    thread.metadata.cwd = name(manifest.cwd);
    thread.metadata.fork = flag(fork);
    thread.metadata.title = name(title);
    if (endedAtMs) new Message(thread, file.memory, `cline ${chat} ${endedAtMs}`, endedAtMs).add({ kind: "exit" });
  },
};

function readMessage(one: Fields, message: Message, submissions: Set<unknown>): void {
  const [blocks, said, about] = [records(one.content), contentText(one.content), fields(one.metadata)];
  if (one.role === "assistant") {
    const calls = listToolCalls(blocks);
    const last = calls.find(({ tool }) => tool === LAST_CALL);
    if (last) submissions.add(last.id);
    message.reply(said || text(last?.input.summary), {
      model: fields(one.modelInfo).id,
      calls: last ? [] : calls,
      tokens: fields(one.metrics).outputTokens,
    });
  } else if (blocks.some(({ tool_use_id }) => submissions.has(tool_use_id)) || message.results(blocks)) return;
  else if (about.kind || about.displayRole || about.userRunSpan === 0) message.add({ kind: "note" });
  else message.prompt(said.replace(/<\/?user_input\b[^>]*>/g, "").trim());
}

function manifestOf(path: string): Fields {
  return ENDING.test(path) ? parseFields(readTextOrEmpty(path.replace(ENDING, ".json"))) : {};
}

export function manifestFacts(path: string): SideFacts | undefined {
  if (!ENDING.test(path)) return undefined;
  const { ended_at, metadata } = manifestOf(path);
  return { fingerprint: `${text(ended_at)} ${text(fields(metadata).title)}` };
}
