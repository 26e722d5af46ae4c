/** The editor's own record of a chat. A request is a turn, and nothing inside it has a time. */

import { basename, dirname, join } from "node:path";
import { FALLBACK_THREAD } from "../../core/events.js";
import { amount, type Fields, fields, flag, list, name, records, scalar, text, time } from "../../core/fields.js";
import { extractPromptFeatures } from "../../core/privacy/text-features.js";
import { listPathsOrEmpty, readTextOrEmpty } from "../../platform/files/optional-files.js";
import { readEvent } from "../copilot-cli/index.js";
import { listEditorFolders, readWorkspaceFolder, toNativePath } from "../editors.js";
import type { Format } from "../reading/format.js";
import { wholeFile } from "../reading/format.js";
import { Message } from "../reading/message.js";
import type { Reading, Thread } from "../reading/reading.js";
import type { Source } from "../source.js";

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

/** The extension keeps a second record of a chat, in Copilot CLI's events. */

export const events: Format = {
  name: "vscode-copilot-events",
  version: 3,
  claims: ({ type, data }) => type === "session.start" && "vscodeVersion" in fields(data),
  read(record, file) {
    const data = fields(record.data);
    const sessionId = record.type === "session.start" && editorsId(text(data.sessionId), file.path);
    readEvent(sessionId ? { ...record, data: { ...data, sessionId } } : record, file, FALLBACK_THREAD);
  },
};

/** The extension may have an id of its own for a chat. The editor's file of that chat then mentions it. */
function editorsId(id: string, path: string): string | undefined {
  const chats = listPathsOrEmpty(join(dirname(path), "..", "..", "chatSessions"));
  const own =
    chats.find((chat) => basename(chat).startsWith(id)) ??
    chats.find((chat) => readTextOrEmpty(chat).includes(`"sessionId":"${id}"`));
  return own && basename(own).replace(/\.jsonl?$/, "");
}

const IN_WORKSPACE =
  /^(.*[\\/]workspaceStorage[\\/][^\\/]+)[\\/](?:chatSessions|GitHub\.copilot-chat[\\/]transcripts)[\\/][^\\/]+\.jsonl?$/;
const ON_THE_WAY =
  /[\\/]workspaceStorage[\\/][^\\/]+(?:[\\/](?:chatSessions|GitHub\.copilot-chat(?:[\\/]transcripts)?))?$/;

export const vscodeCopilot: Source = {
  name: "vscode-copilot",
  label: "Copilot in VS Code",
  gives: ["interrupts", "title"],
  verified: "files",
  places: (environment) =>
    listEditorFolders(environment).flatMap((user) => [
      {
        path: join(user, "workspaceStorage"),
        keeps: (path) => IN_WORKSPACE.test(path),
        enters: (path) => ON_THE_WAY.test(path),
      },
      { path: join(user, "globalStorage", "emptyWindowChatSessions"), keeps: (path) => /\.jsonl?$/.test(path) },
    ]),
  readSideFacts(path) {
    const storage = IN_WORKSPACE.exec(path)?.[1];
    return storage === undefined ? undefined : { cwd: readWorkspaceFolder(storage) };
  },
  formats: [session, events],
};

const [WHOLE, SET, APPEND, DELETE] = [0, 1, 2, 3];

type Node = Record<string, unknown>;

/** The state that a log of changes leads to. A change to a place that does not exist is left out. */
export function replayChanges(changes: readonly Fields[]): Fields {
  let state: Fields = {};
  for (const { kind, k, v, i } of changes) {
    if (kind === WHOLE) state = fields(v);
    const path = list(k).map(scalar);
    const key = path.pop();
    const parent = path.reduce<unknown>(
      (node, step) => (isNode(node) && Object.hasOwn(node, step) ? node[step] : undefined),
      state,
    );
    if (key === undefined || !isNode(parent) || !canHold(parent, key)) continue;
    if (kind === SET) parent[key] = v;
    else if (kind === APPEND) parent[key] = list(parent[key]).slice(0, amount(i)).concat(list(v));
    else if (kind === DELETE) parent[key] = undefined;
  }
  return state;
}

function isNode(value: unknown): value is Node {
  return typeof value === "object" && value !== null;
}

function canHold(parent: Node, key: string): boolean {
  return Array.isArray(parent) ? Number(key) <= parent.length : key !== "__proto__";
}
