/** A bubble is a prompt or one piece of a reply, stamped at its start. A call and its result are one bubble. */

import { type Fields, fields, parseFields, text, time } from "../../core/fields.js";
import { splitBefore } from "../../core/group-by.js";
import { Message } from "../message.js";
import type { Thread } from "../reading/reading.js";

const PROMPT = 1;

export function readBubbles(chat: Fields, bubbles: readonly Fields[], thread: Thread): void {
  const turns = splitBefore(bubbles, ({ type }) => type === PROMPT);
  const memory = {};
  const at = (bubble: Fields, part: string, atMs: number): Message =>
    new Message(thread, memory, `cursor ${text(bubble.bubbleId)} ${startOf(bubble)} ${part}`, atMs);

  for (const turn of turns) {
    const [prompt, ...rest] = turn;
    const pieces = rest.filter(startOf);
    const timing = fields(rest.find(({ timingInfo }) => timingInfo)?.timingInfo);
    const opener = at(prompt, "", startOf(prompt) || time(timing.clientRpcSendTime));
    const untimedCalls = rest.filter((bubble) => toolOf(bubble).name).length;
    if (prompt.type !== PROMPT) continue;
    if (prompt.isSimulatedMsg) opener.wake(text(prompt.text), { untimedCalls });
    else opener.prompt(text(prompt.text), { untimedCalls });

    const model = fields(prompt.modelInfo).modelName ?? fields(chat.modelConfig).modelName;
    const last = rest.at(-1) ?? {};
    const isOver = turn !== turns.at(-1) || chat.status !== "generating";
    const endMs = isOver ? time(timing.clientEndTime) || time(last.completedAtMs) : 0;
    for (const [index, piece] of pieces.entries()) {
      const { name, rawArgs, result, status } = toolOf(piece);
      const [start, next] = [at(piece, "", startOf(piece)), pieces[index + 1]];
      // A call has no end, but it is over when the next piece begins.
      const overByMs = next ? startOf(next) : endMs;
      if (name) start.call({ id: piece.bubbleId, tool: name, input: parseFields(rawArgs) }, model);
      else start.piece(text(piece.text), model);
      if (name && overByMs)
        at(piece, "result", overByMs).result(piece.bubbleId, text(parseFields(result).output), status === "error");
    }
    const lastMs = endMs || (isOver && last.text ? startOf(last) : 0);
    if (lastMs) at(prompt, `${lastMs}`, lastMs).reply(text(last.text), { model });
  }
}

function startOf({ createdAt, startedAtMs }: Fields): number {
  return time(createdAt) || time(startedAtMs);
}

function toolOf({ toolFormerData }: Fields): Fields {
  return fields(toolFormerData);
}
