/** The extension keeps a second record of a chat, in Copilot CLI's events. */

import { basename, dirname, join } from "node:path";
import { fields, text } from "../../core/fields.js";
import { FALLBACK_THREAD } from "../../core/threads.js";
import { listPathsOrEmpty, readTextOrEmpty } from "../../platform/side-file.js";
import { readEvent } from "../copilot-cli/transcript.js";
import type { Format } from "../source.js";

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
