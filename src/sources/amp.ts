/** A thread is one document. A result has no time, but a trace says when each reply's calls were over. */

import { join } from "node:path";
import { splitBefore } from "../core/collections.js";
import { contentText, type Fields, fields, name, records, scalar, text, time } from "../core/fields.js";
import { uriToPath } from "../core/paths.js";
import { listSettingsFolders, preferExisting, windowsLocalFolder, xdgDataFolder } from "../platform/app-folders.js";
import type { Format } from "./reading/format.js";
import { listToolCalls, Message } from "./reading/message.js";
import type { Thread } from "./reading/reading.js";
import type { Source } from "./source.js";

export const transcript: Format = {
  name: "amp",
  version: 3,
  isReadWhole: true,
  claims: (document) => text(document.id).startsWith("T-") && "created" in document && Array.isArray(document.messages),
  read({ id, title, env, meta, messages }, file) {
    const thread = file.thread(text(id));
    thread.metadata.title = name(title);
    thread.metadata.cwd = uriToPath(text(records(fields(fields(env).initial).trees)[0]?.uri));
    const traces = records(fields(meta).traces).filter((trace) => trace.name === "tools");
    const callsOverMs = new Map(traces.map(({ context, endTime }) => [fields(context).messageId, time(endTime)]));
    for (const turn of splitBefore(records(messages), isPrompt)) readTurn(turn, callsOverMs, thread);
  },
};

function isPrompt({ role, content }: Fields): boolean {
  return role === "user" && !records(content).some(({ type }) => type === "tool_result");
}

function readTurn(
  [prompt, ...rest]: readonly [Fields, ...Fields[]],
  callsOverMs: ReadonlyMap<unknown, number>,
  thread: Thread,
): void {
  const startMs = time(fields(prompt.meta).sentAt);
  if (!isPrompt(prompt)) return;
  const memory = {};
  // A message's own id is only its place in the thread.
  const at = (one: Fields, atMs: number): Message =>
    new Message(thread, memory, `amp ${startMs} ${scalar(one.messageId)}`, atMs);
  const callsOf = ({ content }: Fields): unknown[] => listToolCalls(records(content));
  const isTimed = rest.every((one) => callsOf(one).length === 0 || callsOverMs.has(one.messageId));
  const untimedCalls = isTimed ? undefined : rest.flatMap(callsOf).length;
  at(prompt, startMs).prompt(contentText(prompt.content), { untimedCalls });

  let [lastMs, overMs] = [startMs, 0];
  for (const one of rest) {
    const [blocks, { timestamp, model, outputTokens }, state] = [
      records(one.content),
      fields(one.usage),
      fields(one.state).type,
    ];
    if (state === "streaming") thread.hasUncountedReplies = true;
    else if (one.role === "assistant") {
      lastMs = time(timestamp) || lastMs;
      overMs = callsOverMs.get(one.messageId) ?? 0;
      const [message, calls] = [at(one, lastMs), listToolCalls(blocks)];
      if (state === "cancelled" || state === "error") message.add({ kind: state === "error" ? "error" : "interrupt" });
      else if (calls.length > 0 && !isTimed) message.piece(contentText(blocks), model);
      else message.reply(contentText(blocks), { model, calls, tokens: outputTokens });
    } else if (one.role === "user" && isTimed && overMs) {
      lastMs = overMs;
      readResults(blocks, at(one, overMs));
    }
  }
}

function readResults(blocks: readonly Fields[], message: Message): void {
  const statuses = blocks.map(({ toolUseID, run }) => {
    const { status, result } = fields(run);
    message.result(toolUseID, text(fields(result).output), status === "error");
    return status;
  });
  if (statuses.includes("cancelled")) message.add({ kind: "interrupt" });
}

export const amp: Source = {
  name: "amp",
  label: "Amp",
  gives: ["causes", "interrupts", "title"],
  verified: "files",
  places: (environment) =>
    preferExisting([
      xdgDataFolder(environment, "amp"),
      windowsLocalFolder(environment, "amp"),
      ...listSettingsFolders(environment, "amp"),
    ]).map((folder) => ({ path: join(folder, "threads"), keeps: (path) => /[\\/]T-[^\\/]+\.json$/.test(path) })),
  resumeCommand: (chat) => ["amp", "threads", "continue", chat],
  formats: [transcript],
};
