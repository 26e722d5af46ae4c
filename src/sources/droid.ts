import { join } from "node:path";
import { amount, contentText, type Fields, fields, flag, name, records, scalar, text, time } from "../core/fields.js";
import type { Format } from "./reading/format.js";
import { listToolCalls, Message } from "./reading/message.js";
import type { Reading } from "./reading/reading.js";
import type { Source } from "./source.js";

export const transcript: Format = {
  name: "droid",
  version: 3,
  claims: (record) => record.type === "session_start" && typeof record.id === "string" && "title" in record,
  read(record, file) {
    const { memory } = file;
    if (record.type === "session_start") readStart(record, file);
    if (!memory.chat) return;
    // An outcome has no time. It is written straight after the turn's last message.
    if (record.type === "message") memory.atMs = time(record.timestamp);
    const thread = file.thread(text(memory.chat), text(memory.agent));
    const id = `droid ${scalar(record.type)} ${text(record.id ?? record.turnId)} ${memory.atMs}`;
    const message = new Message(thread, memory, id, amount(memory.atMs) ?? 0);
    if (record.type === "message") readMessage(fields(record.message), message);
    else if (record.type === "agent_turn_outcome" && record.reason !== "completed")
      message.add({ kind: /cancel|interrupt|abort|reject/.test(text(record.reason)) ? "interrupt" : "error" });
  },
};

function readStart(record: Fields, file: Reading): void {
  const [id, parent] = [name(record.id), name(record.callingSessionId)];
  Object.assign(file.memory, { chat: parent ?? id, agent: parent && id });
  if (!id) return;
  const { metadata } = file.thread(parent ?? id, parent && id);
  metadata.cwd = name(record.cwd);
  // `title` is a copy of the first message, until the person changes it.
  const chosen = name(record.isSessionTitleManuallySet && (record.sessionTitle ?? record.title));
  metadata.title = chosen ?? (record.sessionTitle === "New Session" ? undefined : name(record.sessionTitle));
  metadata.isTitleChosen = flag(chosen);
}

function readMessage({ role, content, visibility, modelId }: Fields, message: Message): void {
  const blocks = records(content);
  if (visibility === "llm_only") return;
  if (visibility === "user_only") message.add({ kind: "note" });
  else if (role === "assistant") message.reply(contentText(content), { model: modelId, calls: listToolCalls(blocks) });
  else if (role === "user" && !message.results(blocks)) {
    const typed = contentText(content)
      .replace(/<system-reminder>[\s\S]*?<\/system-reminder>/g, "")
      .trim();
    if (/^Request (?:cancelled|interrupted) by user\.?$/.test(typed)) message.add({ kind: "interrupt" });
    else message.prompt(typed);
  }
}

export const droid: Source = {
  name: "droid",
  label: "Factory Droid",
  gives: ["causes", "interrupts", "questions", "subagents", "title"],
  verified: "run",
  places: ({ home, variables }) => [
    {
      path: join(variables.FACTORY_HOME_OVERRIDE || home, ".factory", "sessions"),
      keeps: (path) => path.endsWith(".jsonl"),
    },
  ],
  isSideFile: (path) => /[\da-f]{12}\.settings\.json$/.test(path),
  resumeCommand: (chat) => ["droid", "--resume", chat],
  formats: [transcript],
};
