import { Random } from "../../fixtures/random.js";
import { syntheticChat } from "../../fixtures/synthetic.js";
import { claude, machine } from "./machine.js";

const START = Date.UTC(2026, 2, 1);

/** Chats of ten turns that start twenty minutes apart, so that they overlap, unless told otherwise. */
export function history(chats, apartMs = 1_200_000) {
  const random = new Random(7);
  return Array.from({ length: chats }, (_, at) => syntheticChat(random, { startMs: START + at * apartMs, turns: 10 }));
}

export const twoTurns = (id, options) => claude(id, options).prompt(0).tool(9, "Read").reply(10).turn(60, 30);

/** Enough events for several transactions. */
export function busyMachine(chats = 500) {
  const random = new Random(5);
  return machine(
    ...Array.from({ length: chats }, (_, index) =>
      syntheticChat(random, { startMs: 1.77e12 + index * 3e6, turns: 15 }),
    ),
  );
}

export async function imported(...transcripts) {
  const home = machine(...transcripts);
  await home.text("import");
  return home;
}
