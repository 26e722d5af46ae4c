/** Only a prompt has a time, in whole seconds. How long its turn took stands in the `.json` beside the transcript. */

import { statSync } from "node:fs";
import { basename } from "node:path";
import {
  amount,
  type Fields,
  fields,
  parseFields,
  list,
  name,
  records,
  text,
  time,
  timeInSeconds,
} from "../../core/fields.js";
import { splitBefore } from "../../core/group-by.js";
import { readDocumentOrEmpty } from "../../platform/side-file.js";
import { Message } from "../message.js";
import type { Reading } from "../reading/reading.js";
import { wholeFile } from "../reading/whole-file.js";
import type { Format, SideFacts } from "../source.js";

/** A turn's own clock starts this soon after its prompt's stamp. */
const ROUNDING_MS = 1500;

export const transcript: Format = {
  name: "kiro-cli",
  version: 3,
  claims: ({ kind, data }) =>
    /^(?:Prompt|AssistantMessage)$/.test(text(kind)) && typeof fields(data).message_id === "string",
  ...wholeFile(readChat),
};

export function sessionFacts(path: string): SideFacts | undefined {
  if (!/[\\/]cli[\\/][^\\/]+\.jsonl$/.test(path)) return undefined;
  return { fingerprint: statSync(sessionPath(path), { throwIfNoEntry: false })?.mtimeMs.toString() };
}

function sessionPath(path: string): string {
  return path.replace(/\.\w+$/, ".json");
}

function readChat(lines: readonly Fields[], file: Reading): void {
  const session = parseFields(readDocumentOrEmpty(sessionPath(file.path)));
  const { conversation_metadata, rts_model_state } = fields(session.session_state);
  const finished = records(fields(conversation_metadata).user_turn_metadatas);
  const byPrompt = new Map(finished.map((turn) => [list(turn.message_ids)[0], turn]));
  const model = fields(fields(rts_model_state).model_info).model_id;
  const thread = file.thread(name(session.session_id) ?? basename(file.path).replace(/\.\w+$/, ""));
  thread.metadata.cwd = name(session.cwd);
  thread.metadata.title = name(session.title);

  for (const [prompt, ...rest] of splitBefore(lines, ({ kind }) => kind === "Prompt")) {
    if (prompt.kind !== "Prompt") continue;
    const { message_id: id, meta } = fields(prompt.data);
    const [startMs, turn, last] = [timeInSeconds(fields(meta).timestamp), byPrompt.get(id), rest.at(-1)];
    const untimedCalls = rest.flatMap((line) => partsOf(line, "toolUse")).length;
    const start = new Message(thread, file.memory, `kiro ${text(id)}`, startMs);
    start.prompt(textOf(prompt), { untimedCalls });
    // With no account of the turn, its reply has only the prompt's time, and so its length is unknown.
    if (last?.kind === "AssistantMessage" && partsOf(last, "toolUse").length === 0) start.reply("", { model });
    else if (turn && last) start.piece("", model);
    else if (partsOf(last, "toolUse").length + partsOf(last, "toolResult").length > 0)
      thread.hasUncountedReplies = true;
    if (!turn) continue;
    const end = new Message(thread, file.memory, `kiro ${text(id)} end`, endOf(turn, startMs));
    if (turn.end_reason === "Error") end.add({ kind: "error" });
    else if (turn.end_reason === "Cancelled") end.add({ kind: "interrupt" });
    else end.reply(textOf(last), { model, tokens: turn.output_token_count });
  }
}

/** The start is rounded down, so the end is moved back by as much, and the length is exact. */
function endOf({ turn_duration, end_timestamp }: Fields, startMs: number): number {
  const { secs, nanos } = fields(turn_duration);
  const byLengthMs = startMs + Math.round((amount(secs) ?? 0) * 1000 + (amount(nanos) ?? 0) / 1e6);
  const endMs = time(end_timestamp);
  return turn_duration && startMs && endMs - byLengthMs < ROUNDING_MS ? byLengthMs : endMs;
}

function partsOf(line: Fields | undefined, kind: string): Fields[] {
  return records(fields(line?.data).content).filter((part) => part.kind === kind);
}

function textOf(line: Fields | undefined): string {
  return partsOf(line, "text")
    .map(({ data }) => text(data))
    .join("\n");
}
