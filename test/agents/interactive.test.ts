import { describe, expect, test, vi } from "vitest";
import { read } from "../support/agent-settings.js";
import { NODE, PROGRAM } from "../support/machine.js";
import { configureCodex, EVENTUALLY, liveMachine, onboardClaude } from "./clients.js";
import { expectTurns } from "./expect-turns.js";
import { gate, scriptedModel } from "./mock-model.js";
import { killProcesses, listProcesses } from "./processes.js";
import { openClaude, openCodex, openTerminal } from "./terminal.js";

/** A command that takes a while, writes down when it ended, and prints what its own text does not hold. */
const SHELL_COMMAND = "!sleep 2; date +%s%3N > ended; echo Result-$((6 * 7))";
const ENDLESS_COMMAND = "tail -f README.md";

const claudeCall = (command) => ({ tool: "Bash", input: { command } });
const codexCall = (tool, input) => ({ tool: "exec", input: `text(await tools.${tool}(${JSON.stringify(input)}))` });

async function startClaude(steps, hasHooks) {
  const home = liveMachine();
  const { url, answers } = await scriptedModel(steps);
  onboardClaude(home);
  if (hasHooks) await home.text("setup --yes");
  return { home, answers, terminal: await openClaude(home, url), resume: () => openClaude(home, url, ["--continue"]) };
}

async function startCodex(steps, hasHooks) {
  const home = liveMachine();
  const { url, answers } = await scriptedModel(steps);
  configureCodex(home, url);
  if (hasHooks) await home.text("setup --yes");
  const terminal = await openCodex(home, { trustsHooks: hasHooks });
  return { home, answers, terminal, resume: () => openCodex(home, { args: ["resume", "--last"] }) };
}

/** Sends a line and waits for the turn's end. It gives the moments before the one and after the other. */
async function converse(terminal, line, output) {
  const sentAtMs = await terminal.submit(line);
  await terminal.finishes(output);
  return { sentAtMs, overAtMs: Date.now() };
}

/** The turn of an exchange, in which the model gave these answers. */
const doneTurn = ({ sentAtMs, overAtMs }, answers) => ({
  outcome: "done",
  starts: [sentAtMs, answers[0].askedAtMs],
  ends: [answers.at(-1).sentAtMs, overAtMs],
});

const readBoard = async (home) => (await home.json("watch --once")).chats;
const boardShows = (home, rows) =>
  vi.waitFor(async () => expect(await readBoard(home)).toMatchObject(rows), EVENTUALLY);

describe.each([
  ["with no hooks", false],
  ["after setup", true],
])("%s", (_, hasHooks) => {
  test("a `!` command in Claude Code is no agent time, and the model's answer to it is a turn", async () => {
    const answer = gate();
    const steps = [{ text: "Hello." }, answer.opened.then(() => ({ text: "I see." }))];
    const { home, answers, terminal } = await startClaude(steps, hasHooks);
    const greeting = await converse(terminal, "Say hello", "Hello.");
    await terminal.submit(SHELL_COMMAND);
    await vi.waitFor(() => expect(answers).toHaveLength(2), EVENTUALLY);
    await boardShows(home, [{ state: "working" }]);
    answer.open();
    await terminal.finishes("I see.");
    const reply = { sentAtMs: Number(read(home, "work/ended")), overAtMs: Date.now() };

    await expectTurns(home, [doneTurn(greeting, [answers[0]]), doneTurn(reply, [answers[1]])]);
    await boardShows(home, [{ state: "ready" }]);
  });

  test("a `!` command in Codex is no turn and no agent time", async () => {
    const { home, answers, terminal } = await startCodex([{ text: "Hello." }, { text: "Goodbye." }], hasHooks);
    const greeting = await converse(terminal, "Say hello", "Hello.");
    await converse(terminal, SHELL_COMMAND, "Result-42");
    await boardShows(home, [{ state: "ready" }]);
    const farewell = await converse(terminal, "Say goodbye", "Goodbye.");

    await expectTurns(home, [doneTurn(greeting, [answers[0]]), doneTurn(farewell, [answers[1]])]);
  });

  test("a Codex goal of three rounds is one typed turn", async () => {
    const lastRound = gate();
    const steps = [
      codexCall("exec_command", { cmd: "sleep 1" }),
      { text: "Round one is over." },
      { text: "Round two is over." },
      lastRound.opened.then(() => codexCall("goals__update_goal", { status: "complete" })),
      { text: "The goal is met." },
      { text: "Goodbye." },
    ];
    const { home, answers, terminal } = await startCodex(steps, hasHooks);
    const sentAtMs = await terminal.submit("/goal Make the tests pass");
    await vi.waitFor(() => expect(answers).toHaveLength(4), EVENTUALLY);
    const [row] = await readBoard(home);
    expect(row.state).toBe("working");
    expect(Date.parse(row.since)).toBeLessThanOrEqual(answers[0].askedAtMs);
    lastRound.open();
    await terminal.finishes("The goal is met.");
    const goal = { sentAtMs, overAtMs: Date.now() };
    await boardShows(home, [{ state: "ready" }]);
    const farewell = await converse(terminal, "Say goodbye", "Goodbye.");

    await expectTurns(home, [doneTurn(goal, answers.slice(0, 5)), doneTurn(farewell, [answers[5]])]);
  });

  test("a Claude Code goal of two rounds is one typed turn, which is working until the goal is met", async () => {
    const lastRound = gate();
    const verdict = (ok) => ({ text: JSON.stringify({ ok, reason: "So it seems." }) });
    const steps = [
      { text: "Round one is over." },
      verdict(false),
      lastRound.opened.then(() => ({ text: "Round two is over." })),
      verdict(true),
    ];
    const { home, answers, terminal } = await startClaude(steps, hasHooks);
    const sentAtMs = await terminal.submit("/goal Make the tests pass");
    await vi.waitFor(() => expect(answers).toHaveLength(3), EVENTUALLY);
    await boardShows(home, [{ state: "working" }]);
    lastRound.open();
    await terminal.finishes("Goal achieved");

    await expectTurns(home, [doneTurn({ sentAtMs, overAtMs: Date.now() }, answers.slice(0, 3))]);
    await boardShows(home, [{ state: "ready" }]);
  });

  test("a forked skill holds its turn open until Claude Code has replied to its result", async () => {
    const findings = gate();
    const steps = [
      claudeCall("sleep 1"),
      findings.opened.then(() => ({ text: "No findings." })),
      { text: "The review is back." },
    ];
    const { home, answers, terminal } = await startClaude(steps, hasHooks);
    const sentAtMs = await terminal.submit("/code-review");
    await vi.waitFor(() => expect(answers).toHaveLength(2), EVENTUALLY);
    await boardShows(home, [{ state: "waiting", reason: "subagent" }]);
    findings.open();
    await terminal.finishes("The review is back.");

    await expectTurns(home, [doneTurn({ sentAtMs, overAtMs: Date.now() }, answers)]);
    await boardShows(home, [{ state: "ready" }]);
  });

  test.each([
    ["Claude Code", startClaude, claudeCall(ENDLESS_COMMAND)],
    ["Codex", startCodex, codexCall("exec_command", { cmd: ENDLESS_COMMAND, yield_time_ms: 30_000 })],
  ])("a turn of %s that is killed in a command ends there, although the chat is resumed", async (_, start, call) => {
    const { home, answers, terminal, resume } = await start([call, { text: "Back again." }], hasHooks);
    const sentAtMs = await terminal.submit("Follow the file");
    await vi.waitFor(async () => {
      expect(listProcesses(home).map(({ command }) => command)).toContain(ENDLESS_COMMAND);
      // A client writes its transcript a moment late.
      expect(await home.csv("turns")).toMatchObject([{ tool_calls: "1" }]);
    }, EVENTUALLY);
    await killProcesses(home);
    const killed = { ...doneTurn({ sentAtMs, overAtMs: Date.now() }, [answers[0]]), outcome: "unfinished" };
    const resumed = await converse(await resume(), "Go on", "Back again.");

    await expectTurns(home, [killed, doneTurn(resumed, [answers[1]])]);
  });
});

test("the prompt that Codex shows for want of a title is not stored", async () => {
  const { home, terminal } = await startCodex([{ text: "Hello." }], false);
  await converse(terminal, "Say hello", "Hello.");
  await vi.waitFor(() => expect(read(home, ".codex/session_index.jsonl")).toContain("Say hello"), EVENTUALLY);

  expect(await readBoard(home)).toMatchObject([{ title: null }]);
});

test("of two Codex terminals under one daemon, the second's chat does not lead to the first's pane", async () => {
  const { home, terminal: first } = await startCodex([{ text: "Hello." }, { text: "Goodbye." }], true);
  await converse(first, "Say hello", "Hello.");
  await boardShows(home, [{ state: "ready" }]);
  const [{ chat: firstChat }] = await readBoard(home);
  const second = await openCodex(home);
  await converse(second, "Say goodbye", "Goodbye.");
  await boardShows(home, [{ chat: firstChat, state: "ready" }, { state: "ready" }]);
  const [, { chat: secondChat }] = await readBoard(home);
  expect(listProcesses(home).filter(({ command }) => command.includes("--managed-daemon"))).toHaveLength(1);
  expect((await home.json(`eta show --chat ${secondChat}`)).state).toBe("ready");

  const board = await openTerminal(home, [NODE, PROGRAM, "watch"]);
  await board.shows("2 of 2 need you");
  await board.press("Down", "Enter");

  // No terminal is attached to this server, so the board prints the command that leads to the chat.
  await board.shows(/codex resume|attach -t/);
  expect(await board.screen()).toMatch(new RegExp(`codex resume ${secondChat}|attach -t ${second.pane}\\b`));
});
