/** From 2.0 a message is flat, with its parts inside it, in the database and in an export alike. */

import { contentText, type Fields, fields, records } from "../../core/fields.js";

/** Puts such a message into the shape that version 1 exports. */
export function withPartsApart(message: Fields): Fields {
  const synthetic = message.type === "synthetic";
  const role = synthetic ? "user" : message.type;
  const info = { ...message, role, modelID: fields(message.model).id };
  if (role === "user") return { info, parts: [{ type: "text", text: message.text, synthetic }] };
  return { info, parts: records(message.content).map((part) => (part.type === "tool" ? toolPart(part) : part)) };
}

function toolPart(part: Fields): Fields {
  const { created, ran, completed } = fields(part.time);
  const state = fields(part.state);
  return {
    type: "tool",
    tool: part.name,
    callID: part.id,
    state: { output: contentText(state.content), ...state, time: { start: ran ?? created, end: completed } },
  };
}
