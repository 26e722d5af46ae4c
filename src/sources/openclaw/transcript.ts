/** OpenClaw is built on pi and writes pi's entries: as lines of a file, and later as rows of a database. */

import { contentText, type Fields, fields, parseFields, text } from "../../core/fields.js";
import { decompressText } from "../../platform/chunks.js";
import { readTextOrEmpty } from "../../platform/side-file.js";
import { piTranscript as pi, readEntry } from "../pi/transcript.js";
import { readChangedChats } from "../reading/changed-chats.js";
import type { Memory, Reading } from "../reading/reading.js";
import type { Format } from "../source.js";

const OWN_FOLDER = /[\\/]\.(?:openclaw|clawdbot|moltbot)[\\/]|[\\/]agents[\\/][^\\/]+[\\/]sessions[\\/][^\\/]+$/;
const OWN_ENTRY = /[{,]\s*"(?:provider|customType)":\s*"(?:openclaw|model-snapshot)/;
const NOT_TYPED =
  /^(?:\[[^\]\n]*\] )?\[(?:System Message|Subagent Context|cron:)|^(?:\[[^\]\n]*heartbeat|Read HEARTBEAT\.md)/;

export const transcript: Format = {
  name: "openclaw",
  version: 3,
  claims: (record, path) => pi.claims(record, path) && (OWN_FOLDER.test(path) || OWN_ENTRY.test(readTextOrEmpty(path))),
  read: (record, file) => read(record, file, file.memory),
  readDatabase(tables, file) {
    if (!tables.has("transcript_events", "session_id", "seq", "event_json")) return false;
    const summaries = tables.select("select session_id, max(seq), count(*) from transcript_events group by 1");
    readChangedChats(file, summaries, ({ session_id }) => {
      const memory = { chat: String(session_id) };
      for (const row of tables.select("select * from transcript_events where session_id = ? order by seq", session_id))
        read(parseFields(row.event_zstd instanceof Uint8Array ? decompressText(row.event_zstd) : row.event_json), file, memory);
    });
    return true;
  },
};

function read(entry: Fields, file: Reading, memory: Memory): void {
  const { provider, role, content } = fields(entry.message);
  // The gateway writes what it has delivered as if the model had said it.
  if (provider === "openclaw") {
    if (memory.chat) file.thread(text(memory.chat)).hasUncountedReplies = true;
    return;
  }
  const isWake = role === "user" && NOT_TYPED.test(contentText(content));
  readEntry(isWake ? { type: "custom_message", timestamp: entry.timestamp } : entry, file, memory);
}
