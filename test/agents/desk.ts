/** A person's desk: real clients in tmux after `nem setup`, with no nem terminal open, and a file that gets each notice. */

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, vi } from "vitest";
import { CONFIG, read } from "../support/agent-settings.js";
import { configureCodex, EVENTUALLY, liveMachine, onboardClaude } from "./clients.js";
import { promptedModel } from "./mock-model.js";
import { killProcesses, listProcesses } from "./processes.js";
import { openClaude, openCodex } from "./terminal.js";

const NOTICES = "notices.jsonl";

const runsProgram = (name) => (process) => new RegExp(`^\\S*/${name}\\b`).test(process.command);

/** What differs between the clients. The names of the steps are those of the tests. */
export const CLAUDE_CODE = {
  name: "Claude Code",
  source: "claude-code",
  async open(home, url, { resumes }) {
    const terminal = await openClaude(home, url, resumes ? ["--resume", resumes] : []);
    // In its default mode a model decides on permissions. One key leads from there to the mode that asks.
    if (/auto mode on/.test(await terminal.screen())) await terminal.press("BTab");
    await terminal.shows("manual mode on");
    return terminal;
  },
  guardedCall: (command) => ({ tool: "Bash", input: { command: `touch guarded; ${command}` } }),
  permissionPrompt: "Do you want to proceed?",
  approveKey: "Enter",
  question: {
    tool: "AskUserQuestion",
    input: {
      questions: [
        {
          question: "Which colour?",
          header: "Colour",
          multiSelect: false,
          options: ["Red", "Blue"].map((label) => ({ label, description: label })),
        },
      ],
    },
  },
  summary: (word) => ({ text: `<summary>It was about ${word}.</summary>` }),
  isProcess: runsProgram("claude"),
};

export const CODEX = {
  name: "Codex",
  source: "codex",
  flags: [],
  open(home, _url, { resumes }) {
    const trustsHooks = existsSync(home.path(".codex/hooks.json")) && !read(home, CONFIG).includes("trusted_hash");
    return openCodex(home, { args: [...(resumes ? ["resume", resumes] : []), ...this.flags], trustsHooks });
  },
  guardedCall(cmd) {
    const input = { cmd, yield_time_ms: 30_000, sandbox_permissions: "require_escalated", justification: "May I?" };
    return {
      tool: "exec",
      input: `// @exec: {"yield_time_ms": 300000}\ntext(await tools.exec_command(${JSON.stringify(input)}))`,
    };
  },
  permissionPrompt: "Would you like to run",
  approveKey: "y",
  question: { tool: "request_user_input_async", input: { questions: [{ title: "Which colour?" }] } },
  summary: (word) => ({ text: `It was about ${word}.` }),
  isProcess: runsProgram("codex"),
};

export const CODEX_ALONE = { ...CODEX, name: "Codex with no daemon", flags: ["--no-daemon"] };

export async function openDesk({ hasHooks = true } = {}) {
  const home = liveMachine();
  const model = await promptedModel();
  onboardClaude(home);
  configureCodex(home, model.url);
  if (hasHooks) await home.text("setup --yes");
  const notify_command = ["sh", "-c", `{ cat; echo; } >> ${home.path(NOTICES)}`];
  home.write("nem/config.json", JSON.stringify({ notify_command, notify_done_after: "1s" }));
  home.write(NOTICES, "");

  // These commands run in the test's process, where one that waits for the store would block the one that holds it.
  let lastLook = Promise.resolve();
  async function readBoard() {
    const look = () => home.json("watch --once");
    lastLook = lastLook.then(look, look);
    return (await lastLook).chats;
  }
  const readNotices = () =>
    read(home, NOTICES)
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  const chats = [];

  /** Opens a client, unless given its `terminal`. `word` is in each prompt, so that the model can tell chats apart. */
  async function openChat(client, word, terminal) {
    const expected = [];
    const chat = {
      id: undefined,
      terminal: terminal ?? (await client.open(home, model.url, {})),
      expected,
      /** Waits for the chat's next request to the model, and gives the function that answers it. */
      nextRequest: () => model.next(word),
      /** Sends a prompt. It gives the function that answers it, once the board shows the turn. */
      async prompt(text) {
        await chat.terminal.submit(`${text}, ${word}`);
        const answer = await chat.nextRequest();
        chat.id ??= await vi.waitFor(async () => {
          const added = (await readBoard()).filter((row) => !chats.some(({ id }) => id === row.chat));
          expect(added).toMatchObject([{ source: client.source }]);
          return added[0].chat;
        }, EVENTUALLY);
        await chat.shows({ state: "working" });
        return answer;
      },
      /** Ends a turn that is long enough for a notice. */
      async finish(answer, text, more = {}) {
        await sleep(1000);
        answer({ text, ...more });
        await chat.terminal.shows(text);
        await chat.shows({ state: "ready", reason: "done" });
        await chat.tells("done");
      },
      /** Has the model call a command that needs permission, and waits for the prompt. */
      async requestPermission(answer, command) {
        answer(client.guardedCall(command));
        await chat.terminal.shows(client.permissionPrompt);
        await chat.shows({ state: "needs-input", reason: "permission", tool: "Bash" });
      },
      /** Waits for its row on the board. Unless it is said otherwise, the chat is alive, and in its own pane. */
      shows: (row) =>
        vi.waitFor(async () => {
          const own = (await readBoard()).find((one) => one.chat === chat.id);
          expect(own).toMatchObject({ pane: chat.terminal.pane, alive: true, ...row });
        }, EVENTUALLY),
      /** The timeout is below the minute after which Codex's daemon would drop the chat by itself. */
      leavesBoard: () =>
        vi.waitFor(async () => expect((await readBoard()).map((row) => row.chat)).not.toContain(chat.id), {
          ...EVENTUALLY,
          timeout: 30_000,
        }),
      /** Waits until the chat has had these notices too, and no others. */
      async tells(...kinds) {
        if (hasHooks) expected.push(...kinds);
        const readKinds = () => readNotices().flatMap((notice) => (notice.chat === chat.id ? notice.kind : []));
        await vi.waitFor(() => expect(readKinds()).toEqual(expected), EVENTUALLY);
      },
      async resume() {
        chat.terminal = await client.open(home, model.url, { resumes: chat.id });
      },
      /** Kills the client in this pane, and nothing that it shares with others. */
      kill: () =>
        killProcesses(
          home,
          (one) =>
            one.pane === chat.terminal.pane && client.isProcess(one) && !/app-server|code-mode/.test(one.command),
        ),
    };
    chats.push(chat);
    return chat;
  }

  return {
    home,
    openChat,
    readBoard,
    readNotices,
    runs: (command) =>
      vi.waitFor(() => expect(listProcesses(home).map((one) => one.command)).toContain(command), EVENTUALLY),
    /** Waits out the time for which the follower holds a notice back, and expects none but those that were awaited. */
    async expectNoOtherNotice() {
      await sleep(8000);
      for (const chat of chats) await chat.tells();
      expect(readNotices()).toHaveLength(chats.flatMap(({ expected }) => expected).length);
      expect((await home.json("doctor")).hook_log.lines).toEqual([]);
    },
  };
}
