/** The editor's own record of a chat. A request is a turn, and nothing inside it has a time. */

import { amount, type Fields, fields, flag, name, records, text, time } from "../../core/fields.js";
import { extractPromptFeatures } from "../../core/text-features.js";
import { toNativePath } from "../editors.js";
import { Message } from "../message.js";
import type { Reading, Thread } from "../reading/reading.js";
import { wholeFile } from "../reading/whole-file.js";
import type { Format } from "../source.js";
import { replayChanges } from "./change-log.js";

const STATES = ["running", "complete", "cancelled", "failed", "running"] as const;

export const session: Format = {
  name: "vscode-copilot",
  version: 3,
  claims: (record) => isSession(record) || (record.kind === 0 && isSession(fields(record.v))),
  ...wholeFile((all, file) => readSession(all.find(isSession) ?? replayChanges(all), file)),
};

function isSession(record: Fields): boolean {
  return Array.isArray(record.requests) && ("responderUsername" in record || "creationDate" in record);
}

function readSession(state: Fields, file: Reading): void {
  const requests = records(state.requests);
  // An export has no id. Its requests have theirs, which show it to be a copy.
  const chat = name(state.sessionId ?? requests[0]?.requestId);
  if (!chat || requests.length === 0) return;
  const thread = file.thread(chat);
  thread.metadata.title = name(state.customTitle);
  thread.metadata.fork = flag(!state.sessionId || state.isImported);
  for (const request of requests) readRequest(request, thread, file);
}

function readRequest(request: Fields, thread: Thread, { memory }: Reading): void {
  const [id, startMs, parts] = [
    `vscode ${text(request.requestId)}`,
    time(request.timestamp),
    records(request.response),
  ];
  const [typed, start] = [text(fields(request.message).text), new Message(thread, memory, id, startMs)];
  const untimedCalls = parts.filter(({ kind }) => kind === "toolInvocationSerialized").length;
  const base = fields(parts.find(({ baseUri }) => fields(baseUri).scheme === "file")?.baseUri);
  thread.metadata.cwd ??= toNativePath(text(base.path).replace(/(?<=.)\/$/, ""));
  if (request.isSystemInitiated) start.wake(typed, { untimedCalls });
  else if (request.confirmation) start.add({ kind: "answer", features: extractPromptFeatures(typed), untimedCalls });
  else start.prompt(typed, { untimedCalls });

  const [{ timings, errorDetails }, { value, completedAt }] = [fields(request.result), fields(request.modelState)];
  const state = STATES[amount(value) ?? -1];
  if (state === "running") thread.hasUncountedReplies = true;
  if (state === "running" || (!state && !request.result && parts.length === 0)) return;
  const elapsedMs = amount(fields(timings).totalElapsed);
  // A request that was cut off is given the time at which the window closed, or opened again.
  const endMs = elapsedMs === undefined ? (state === "cancelled" ? 0 : time(completedAt)) : startMs + elapsedMs;
  const end = new Message(thread, memory, `${id} ${endMs}`, startMs && (time(endMs) || startMs));
  const model = text(request.modelId).replace(/^copilot\//, "");
  const { isQuotaExceeded, isRateLimited, code } = fields(errorDetails);
  const isCancelled = state === "cancelled" || request.isCanceled || code === "canceled";
  if (!isCancelled && !errorDetails && state !== "failed") {
    end.reply(parts.map((part) => (part.kind ? "" : text(part.value))).join(""), { model });
    return;
  }
  if (parts.length > 0) end.piece("", model);
  end.add(isCancelled ? { kind: "interrupt" } : { kind: "error", limit: flag(isQuotaExceeded || isRateLimited) });
}
