import { MAIN_THREAD } from "../../core/events.js";
import { amount, type Fields, fields, flag, isFields, name, text, time } from "../../core/fields.js";
import type { Format } from "../reading/format.js";
import type { Reading } from "../reading/reading.js";
import { readEvent, readItem } from "./items.js";
import { PROJECTION, PROJECTION_WITH_OUTPUT } from "./projection.js";
import { changeFolder, Rollout } from "./rollout.js";

export const transcript: Format = {
  name: "codex",
  version: 4,

  claims: (record) => (record.type === "session_meta" && isFields(record.payload)) || isUntimedHeader(record),

  projection: ({ memory: { chat, question, seeking, openScripts } }) => {
    if (chat === undefined) return undefined;
    return question !== undefined || seeking || openScripts ? PROJECTION_WITH_OUTPUT : PROJECTION;
  },

  read(record, file) {
    const payload = fields(record.payload);
    // A fork repeats its ancestors' headers, so only the first names the file.
    if (file.memory.chat === undefined) {
      if (record.type === "session_meta") readHeader(payload, file);
      else if (isUntimedHeader(record)) readHeader(record, file);
      return;
    }
    // A summary is no reply. One that is made before a prompt is recorded would pass its turn off as automatic.
    if (fields(record.metadata).compaction_output === true) return;
    const rollout = new Rollout(file, time(record.timestamp));
    if (record.type === "event_msg") readEvent(payload, rollout);
    else if (record.type === "response_item") readItem(payload, rollout);
    else if (record.type === "session_meta" && payload.id !== file.memory.id) file.memory.inherits = true;
    else if (record.type === "turn_context") {
      changeFolder(name(payload.cwd), rollout.thread, file);
      file.memory.model = name(payload.model);
      file.memory.autoReview = flag(name(payload.approvals_reviewer) && payload.approvals_reviewer !== "user");
      file.memory.zone = name(payload.timezone) ?? file.memory.zone;
      file.memory.effort = name(payload.effort);
      file.memory.mode = fields(payload.collaboration_mode).mode === "plan" ? "plan" : name(payload.approval_policy);
    }
  },
};

/** Until autumn 2025 a rollout had one time, in its header. Its chat is known, and its durations are not. */
function isUntimedHeader(record: Fields): boolean {
  return typeof record.id === "string" && "instructions" in record && "timestamp" in record && !("type" in record);
}

function readHeader(header: Fields, file: Reading): void {
  const id = name(header.id);
  if (!id) return;
  const { subagent } = fields(header.source);
  const root = header.session_id === id ? undefined : header.session_id;
  const parent = name(root ?? header.parent_thread_id ?? fields(fields(subagent).thread_spawn).parent_thread_id);
  const chat = subagent ? (parent ?? id) : id;
  const thread = subagent ? id : MAIN_THREAD;
  Object.assign(file.memory, {
    id,
    cwd: name(header.cwd),
    chat,
    thread,
    createdAtMs: amount(time(header.timestamp)),
    inherits: flag(header.forked_from_id),
    branch: name(fields(header.git).branch),
    version: name(header.cli_version),
    // A schedule, another thread or Codex itself wrote its first message.
    unattended: flag(
      /automation|subagent|memory|guardian/.test(text(header.thread_source)) || fields(header.source).internal,
    ),
    headless: flag(text(header.source) === "exec"),
  });
  Object.assign(file.thread(chat, thread).metadata, {
    cwd: name(header.cwd),
    remote: name(fields(header.git).repository_url),
    fork: flag(header.forked_from_id),
  });
}
