/** Writes `fixtures/demo`: two made-up weeks that end with a dead nightly run and three chats still open. */
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { ClaudeTranscript } from "../fixtures/builders/claude.js";
import { type Transcript, uuidOf } from "../fixtures/builders/transcript.js";
import { Random } from "../fixtures/random.js";
import { syntheticChat } from "../fixtures/synthetic.js";

const random = new Random(9);
const chats: Transcript[] = [];
for (const day of [2, 3, 4, 5, 6, 9, 10, 11, 12]) {
  for (const hour of [9, 14].slice(0, day % 3 === 0 ? 1 : 2)) {
    const startMs = Date.UTC(2026, 2, day, hour, random.below(120));
    chats.push(syntheticChat(random, { startMs, turns: 4 + random.below(9) }));
  }
}

const today = (name: string, time: string, project: string, headless = false): ClaudeTranscript =>
  new ClaudeTranscript(uuidOf(name), { start: `2026-03-13T${time}Z`, cwd: `/code/${project}`, headless }).title(name);

chats.push(
  today("Nightly dependency update", "02:00:00", "infra", true)
    .prompt(0, "update the dependencies")
    .launchSubagent(25, "a1")
    .reply(4, "I will wait for the subagent.")
    .exit(600, 1.84),
  today("Explain the billing job", "10:21:00", "api").prompt(0, "how does billing work?").tool(1, "Read").reply(40),
  today("Pick a date library", "10:24:00", "web").prompt(0, "plan it").tool(1, "Grep").call(30, "AskUserQuestion"),
  today("Paginate the orders list", "10:25:00", "api")
    .prompt(0, "implement it, with tests")
    .call(20, "Edit")
    .result(1)
    .call(45, "Bash", { command: "npm test" }),
);

rmSync("fixtures/demo", { recursive: true, force: true });
mkdirSync("fixtures/demo");
for (const chat of chats) writeFileSync(`fixtures/demo/${chat.id.slice(0, 8)}.jsonl`, chat.text);
