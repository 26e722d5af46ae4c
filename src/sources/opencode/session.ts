import type { EventData } from "../../core/events.js";
import { amount, type Fields, fields, flag, list, name, text, time } from "../../core/fields.js";
import { guessIn } from "../../core/guesses.js";
import { keyOf, refOf } from "../../core/hash.js";
import { promptFeatures, replyFeatures } from "../../core/text-features.js";
import { MAIN_THREAD } from "../../core/threads.js";
import { madeIn, soughtAfter } from "../git-output.js";
import type { Reading } from "../reading/reading.js";
import { callEvent } from "../tools.js";

/** An event of one message. `id` tells it from the others. */
type Step = readonly [id: string, atMs: number, data: EventData, ref?: number];

export function readSession(session: Fields, messages: readonly Fields[], file: Reading): void {
  const [id, parent] = [name(session.id), name(session.parentID)];
  if (!id) return;
  const thread = file.thread(parent ?? id, parent ? id : MAIN_THREAD);
  const title = name(session.title);
  Object.assign(thread.metadata, {
    cwd: name(session.directory),
    root: name(session.root),
    title,
    fork: flag(/\(fork #\d+\)$/.test(title ?? "")),
  });
  const latest = fields(messages.at(-1)?.info);
  thread.hasUncountedReplies = latest.role === "assistant" && "time" in latest && !latest.finish;
  let previous: Fields | undefined;
  for (const message of messages) {
    const [info, parts] = [fields(message.info), list(message.parts).map(fields)];
    const steps =
      info.role === "assistant"
        ? replySteps(info, parts)
        : info.role === "user"
          ? promptSteps(info, parts, previous)
          : [];
    if (info.role === "assistant") previous = info;
    else thread.notePrompt(parts.map((part) => text(part.text ?? part.prompt)).join("\n"));
    // A fork copies messages under new ids, so the key is made of what it keeps.
    const print = `opencode ${parent ? id : ""} ${text(info.role)} ${time(fields(info.time).created)} ${text(info.modelID)}`;
    const timed = steps.filter(([, atMs]) => atMs > 0).sort((a, b) => a[1] - b[1]);
    for (const [index, [step, atMs, data, ref]] of timed.entries()) {
      const own: EventData =
        data.kind !== "prompt" ? data : parent ? { kind: "note" } : { ...data, version: name(session.version) };
      thread.add(keyOf(`${print} ${step}`), atMs, own, ref);
      if (index === 0) thread.countTokens(fields(info.tokens).output, fields(info.tokens).reasoning);
    }
  }
}

function promptSteps(info: Fields, parts: readonly Fields[], previous: Fields | undefined): Step[] {
  const atMs = time(fields(info.time).created);
  // A message is saved before its parts, and says nothing until they are.
  if (parts.length === 0) return [];
  if (parts.some(({ type }) => type === "compaction")) return [["", atMs, { kind: "note" }]];
  const typed = parts.filter(({ type, synthetic }) => /^(?:text|subtask|file)$/.test(text(type)) && !synthetic);
  if (typed.length === 0) {
    const [, task, state] = /^<task id="([^"]+)" state="(?!running)(\w+)"/.exec(text(parts[0]?.text)) ?? [];
    const wake: Step = ["", atMs, { kind: "wake" }, refOf(task)];
    const status = state === "completed" ? state : "failed";
    return task ? [["task", atMs, { kind: "task-ended", status }, refOf(task)], wake] : [wake];
  }
  // A prompt typed while the agent works is taken up when that step ends.
  const takenAtMs = Math.max(atMs, time(fields(previous?.time).completed));
  if (takenAtMs > atMs && previous?.finish === "tool-calls") return [["", takenAtMs, { kind: "note", typed: true }]];
  const features = promptFeatures(typed.map((part) => text(part.text ?? part.prompt)).join("\n"));
  return [["", takenAtMs, { kind: "prompt", features, mode: name(info.agent) }]];
}

/** Rows are updated in place, so only what can no longer change becomes an event. */
function replySteps(info: Fields, parts: readonly Fields[]): Step[] {
  const [model, endMs] = [name(info.modelID), time(fields(info.time).completed)];
  if (info.summary === true) {
    const forMs = amount(endMs - time(fields(info.time).created));
    return [
      ["end", endMs, { kind: "note" }],
      ["spent", endMs, { kind: "spent", on: "compaction", forMs }],
    ];
  }
  const steps = parts.flatMap((part, index): Step[] => {
    if (part.type === "tool") return toolSteps(part, index, model);
    const isSaid = part.type === "text" || part.type === "reasoning";
    const saidAtMs = time(fields(part.time).end);
    const guesses = guessIn(part.type === "text" ? text(part.text) : "", model).map(
      (guess): Step => [`${index} guess`, saidAtMs, guess],
    );
    return isSaid ? [[`${index}`, saidAtMs, { kind: "reply", model, more: "thought" }], ...guesses] : [];
  });
  if (info.error) {
    const kind = /abort|interrupt/i.test(text(fields(info.error).name ?? fields(info.error).type))
      ? "interrupt"
      : "error";
    return [
      ...steps,
      ["end", endMs || Math.max(time(fields(info.time).created), ...steps.map(([, atMs]) => atMs)), { kind }],
    ];
  }
  if (info.finish === "tool-calls" || info.finish === "unknown" || parts.some(({ type }) => type === "tool"))
    return steps;
  const said = text(parts.findLast(({ type }) => type === "text")?.text);
  return [...steps, ["end", endMs, { kind: "reply", model, features: replyFeatures(said) }]];
}

function toolSteps(part: Fields, index: number, model: string | undefined): Step[] {
  const [tool, state, ref] = [name(part.tool) ?? "unknown", fields(part.state), refOf(`${index} ${text(part.callID)}`)];
  const [startMs, endMs, failed] = [
    time(fields(state.time).start),
    time(fields(state.time).end),
    flag(state.status === "error"),
  ];
  const [start, end]: [EventData, EventData] =
    tool === "question"
      ? [
          { kind: "question", tool, model },
          failed ? { kind: "interrupt" } : { kind: "answer", features: promptFeatures(text(state.output)) },
        ]
      : [callEvent(tool, fields(state.input), model), { kind: "result", failed }];
  if (state.status === "pending") return [];
  const steps: Step[] = [
    [`${index} call`, startMs, start, ref],
    [`${index} result`, endMs, end, ref],
    ...madeIn(text(state.output), soughtAfter(fields(state.input))).map(
      (made, at): Step => [`${index} made ${at}`, endMs, made],
    ),
  ];
  const { background, sessionId } = fields(state.metadata);
  if (background === true && sessionId)
    steps.push([`${index} task`, endMs, { kind: "task-started", task: "subagent" }, refOf(sessionId)]);
  return steps;
}
