import { expect } from "vitest";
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

export async function hook(home, chat, seconds, event, more = {}, variables = {}) {
  const payload = { session_id: chat.id, transcript_path: home.path(chat.path), cwd: "/code/api" };
  const input = JSON.stringify({ ...payload, hook_event_name: event, ...more });
  expect(await home.at(second(seconds)).run("hook", { input, ...variables })).toMatchObject({
    status: 0,
    stdout: "",
    stderr: "",
  });
}
