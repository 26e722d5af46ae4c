/** Every step is stamped at its start, in whole seconds. So the time that a turn's last reply takes is not recorded. */

import type { EventData } from "../../core/events.js";
import { amount, type Fields, fields, flag, list, name, parseJson, tagged, text, time } from "../../core/fields.js";
import { guessIn } from "../../core/guesses.js";
import { keyOf, refOf } from "../../core/hash.js";
import { promptFeatures, replyFeatures } from "../../core/text-features.js";
import { madeIn, seek, soughtAfter, stopSeeking } from "../git-output.js";
import type { Memory, Reading } from "../reading/reading.js";
import type { Format } from "../source.js";
import { callEvent } from "../tools.js";

const UUID = /[\da-f]{8}(?:-[\da-z]{4}){3}-[\da-z]{12}/g;

/** The step that holds a command's output. No id ties it to its call. */
const COMMAND = "RUN_COMMAND";

type Add = (data: EventData, ref?: number, atMs?: number) => void;

export const transcript: Format = {
  name: "antigravity",
  version: 3,

  claims: (record) => typeof record.step_index === "number" && "source" in record && "created_at" in record,

  read(record, file) {
    const { memory } = file;
    const [step, startMs] = [amount(record.step_index), time(record.created_at)];
    if (step === undefined) return;
    if (memory.chat === undefined || (step === 0 && startMs !== memory.startMs)) begin(record, file);
    const thread = file.thread(text(memory.chat));
    let added = 0;
    const add: Add = (data, ref = 0, atMs = startMs) =>
      thread.add(keyOf(`${memory.seed} ${step} ${text(record.type)} ${startMs}`, added++), atMs, data, ref);
    const content = text(record.content);
    const followsReply = memory.repliedAt === step - 1;

    if (record.type === "USER_INPUT") {
      memory.repliedAt = undefined;
      memory.model = name(/`Model Selection` from .*? to (.{1,60}?)\. /.exec(content)?.[1]) ?? memory.model;
      add({ kind: "prompt", features: promptFeatures(tagged(content, "USER_REQUEST") || content) });
    } else if (record.type === "PLANNER_RESPONSE") {
      const [calls, model] = [list(record.tool_calls).map(fields), name(memory.model)];
      for (const call of calls) {
        const input = unquoted(fields(call.args));
        thread.metadata.cwd ??= name(input.Cwd);
        seek(memory, COMMAND, soughtAfter(input));
        add(callEvent(name(call.name) ?? "unknown", input, model));
      }
      for (const guess of calls.length > 0 ? guessIn(content, model) : []) add(guess);
      if (calls.length > 0) return;
      memory.repliedAt = step;
      add({ kind: "reply", model, features: replyFeatures(content) });
    } else if (record.source === "MODEL") readResult(record, content, startMs, memory, add);
    else if (record.type === "SYSTEM_MESSAGE") readMessage(content, add);
    else if (record.type === "ERROR_MESSAGE") add({ kind: "error" });
    // The step after a chat's first reply is a checkpoint, which dates that reply's end.
    else if (record.type === "CHECKPOINT" && followsReply) add({ kind: "reply" });
  },
};

/** No record names its conversation. The folder does, and a file found elsewhere is named for its first step. */
function begin(record: Fields, { memory, path }: Reading): void {
  const seed = keyOf(`${text(record.created_at)} ${text(record.content).slice(0, 100)}`);
  const folder = memory.chat === undefined ? /([^\\/]+)[\\/]\.system_generated[\\/]/.exec(path)?.[1] : undefined;
  Object.assign(memory, {
    seed,
    startMs: time(record.created_at),
    chat: folder ?? seed.toString(16),
    repliedAt: undefined,
  });
}

/** Each argument is itself JSON. */
function unquoted(args: Fields): Fields {
  return Object.fromEntries(
    Object.entries(args).map(([key, value]) => [
      key,
      /^(?:Cwd|CommandLine)$/.test(key) ? (parseJson(text(value)) ?? value) : value,
    ]),
  );
}

function readResult(record: Fields, content: string, startMs: number, memory: Memory, add: Add): void {
  const endMs = time(/^Completed At: (\S+)/m.exec(content.slice(0, 200))?.[1]) || startMs;
  add({ kind: "result", failed: flag(record.status === "ERROR") }, 0, endMs);
  if (record.type === COMMAND)
    for (const made of madeIn(content.replace(/^\t+/gm, ""), stopSeeking(memory, COMMAND))) add(made, 0, endMs);
  if (record.type !== "INVOKE_SUBAGENT") return;
  for (const [, id] of content.matchAll(new RegExp(`": *"(${UUID.source})"`, "g"))) {
    add({ kind: "task-started", task: "subagent" }, refOf(id), endMs);
  }
}

function readMessage(content: string, add: Add): void {
  const sender = /\bsender=(\S+)/.exec(content.slice(0, 1000))?.[1];
  if (sender === undefined || sender === "system") return;
  add({ kind: "task-ended", status: "completed" }, refOf(sender));
  add({ kind: "wake" }, refOf(sender));
}
