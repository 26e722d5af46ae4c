/** The board at the demo's clock: three chats at work, one that has asked a question and one that is ready. */
import type { Transcript } from "../../fixtures/builders/transcript.js";
import { Random } from "../../fixtures/random.js";
import { type ChatPlan, DemoChat } from "./chat.js";
import { CHANGES, IMPLEMENT, OPENINGS, QUESTIONS } from "./requests.js";

const LAST_EVENT_MS = Date.parse("2026-03-13T15:42:00Z");

export function openChats(): Transcript[] {
  return [
    openChat(
      260,
      { title: "Explain the billing job", project: "api", branch: "main", model: "claude-sonnet" },
      (chat) => chat.turn(200, chat.request(QUESTIONS[3])),
    ),
    openChat(
      95,
      { title: "Pick a date library", project: "web", branch: "chore/dates", model: "claude-opus" },
      (chat) => {
        chat.main.prompt(170, "compare the candidates, and plan the move");
        chat.step({ tool: "Grep", thinkingS: 9, runningS: 0.4 });
        chat.main.call(30, "AskUserQuestion");
      },
    ),
    openChat(
      4,
      { title: "Paginate the orders list", project: "api", branch: "feat/pagination", model: "claude-opus" },
      (chat) => {
        chat.turn(140, chat.request(QUESTIONS[1])).main.prompt(190, IMPLEMENT[0]).say(3, "ETA ~15m");
        chat.step({ tool: "Read", thinkingS: 8, runningS: 0.2 });
        chat.step({ tool: "Edit", thinkingS: 41, runningS: 0.3 });
        chat.step({ tool: "Edit", thinkingS: 37, runningS: 0.3 });
        chat.main.call(11, "Bash", { command: "npm test" });
      },
    ),
    openChat(
      25,
      { title: "Rotate the TLS certificates", project: "infra", branch: "ops/certificates", model: "gpt-codex" },
      (chat) => {
        chat.turn(120, chat.request(IMPLEMENT)).main.prompt(160, CHANGES[5][0]);
        for (const thinkingS of [58, 84, 66]) chat.step({ tool: "Edit", thinkingS, runningS: 0.3 });
        chat.step({ tool: "Bash", command: "terraform plan", thinkingS: 14, runningS: 38 });
        chat.main.call(12, "exec_command", { cmd: "docker build ." });
      },
    ),
    openChat(
      0,
      { title: "Add keyboard shortcuts", project: "web", branch: "feat/shortcuts", model: "claude-sonnet" },
      (chat) => {
        chat.turn(150, chat.request(IMPLEMENT)).main.prompt(230, CHANGES[1][0]);
        chat.step({ tool: "Read", thinkingS: 6, runningS: 0.2 });
      },
    ),
  ].flatMap(({ transcripts }) => transcripts);
}

/**
 * A chat whose last record comes `quietS` before the demo's last. It is written twice: first to learn how long it is.
 */
function openChat(quietS: number, plan: Omit<ChatPlan, "startMs">, goOn: (chat: DemoChat) => void): DemoChat {
  const from = (startMs: number): DemoChat => {
    const chat = new DemoChat(new Random(11 + quietS), { ...plan, startMs });
    goOn(chat.turn(0, chat.request(OPENINGS[1])));
    return chat;
  };
  return from(LAST_EVENT_MS - quietS * 1000 - from(0).main.atMs);
}
