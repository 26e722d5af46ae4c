/** OpenClaw is built on pi and writes pi's entries: as lines of a file, and later as rows of a database. */

import { join } from "node:path";
import { contentText, type Fields, fields, parseFields, text } from "../core/fields.js";
import { preferExisting } from "../platform/app-folders.js";
import { readTextOrEmpty } from "../platform/files/optional-files.js";
import { decompressText } from "../platform/reading/chunks.js";
import { piTranscript as pi, readEntry } from "./pi/index.js";
import { readChangedChats } from "./reading/database.js";
import type { Format } from "./reading/format.js";
import type { Memory, Reading } from "./reading/reading.js";
import type { Source } from "./source.js";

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
        read(
          parseFields(row.event_zstd instanceof Uint8Array ? decompressText(row.event_zstd) : row.event_json),
          file,
          memory,
        );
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

const TRANSCRIPT = /[\\/](?:sessions|session-sqlite-import-archive)[\\/].*\.jsonl(?:\.(?:deleted|reset)\.[^\\/]*)?$/;
const SIDE_FILE = /\.(?:trajectory|checkpoint\.[^\\/]*)\.jsonl(?:\.[^\\/]*)?$/;

export const openclaw: Source = {
  name: "openclaw",
  label: "OpenClaw",
  gives: ["causes", "interrupts"],
  verified: "run",
  places({ home, variables }) {
    const usual = [".openclaw", ".clawdbot", ".moltbot"].map((name) => join(variables.OPENCLAW_HOME || home, name));
    return (variables.OPENCLAW_STATE_DIR ? [variables.OPENCLAW_STATE_DIR] : preferExisting(usual)).map((folder) => ({
      path: join(folder, "agents"),
      keeps: (path) => /[\\/]openclaw-agent\.sqlite$/.test(path) || (TRANSCRIPT.test(path) && !SIDE_FILE.test(path)),
      // Beside its database, OpenClaw keeps the homes of the agents that it drives.
      enters: (path) =>
        !/[\\/]agent[\\/](?!session-sqlite)[^\\/]+$/.test(path.slice(folder.length + "/agents/".length)),
    }));
  },
  isSideFile: (path) => SIDE_FILE.test(path),
  formats: [transcript],
};
