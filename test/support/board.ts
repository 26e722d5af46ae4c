import { claude } from "./machine.js";

export const START = Date.parse("2026-03-09T10:00:00Z");
export const second = (seconds) => START + seconds * 1000;

/** Each current chat as `id state`. */
export const states = async (home, seconds) =>
  (await home.at(second(seconds)).json("watch --once")).chats.map(({ chat, state }) => `${chat} ${state}`);

/** Thirty finished turns of about a minute, the day before. */
export function yesterday() {
  const chat = claude("past", { start: START - 86_400_000 });
  for (let turn = 0; turn < 30; turn++) chat.turn(60, 40 + turn * 2);
  return chat;
}
