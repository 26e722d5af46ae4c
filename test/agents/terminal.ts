/** Drives interactive clients, in a tmux server that belongs to the test's scratch home. */

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, vi } from "vitest";
import { CLAUDE, CODEX, claudeVariables, EVENTUALLY, spawnOptions } from "./clients.js";

async function tmux(home, ...args) {
  const server = ["-S", home.path("tmux.sock"), "-f", "/dev/null"];
  const { stdout } = await promisify(execFile)("tmux", [...server, ...args], spawnOptions(home));
  return stdout.trimEnd();
}

export async function openTerminal(home, command, variables = {}) {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  const session = ["new-session", "-d", "-x", "160", "-y", "60", "-P", "-F", "#{pane_id}"];
  // A server whose last window is closed would end, and the next would give the same ids to its panes.
  const stays = ["start-server", ";", "set-option", "-s", "exit-empty", "off", ";"];
  const pane = await tmux(home, ...stays, ...session, "env", ...assignments, ...command);
  const screen = () => tmux(home, "capture-pane", "-p", "-t", pane);
  const press = (...keys) => tmux(home, "send-keys", "-t", pane, ...keys);
  const shows = (pattern) => vi.waitFor(async () => expect(await screen()).toMatch(pattern), EVENTUALLY);
  return {
    pane,
    screen,
    press,
    shows,
    /** Closes the window, as a person does who has had enough of it. */
    close: () => tmux(home, "kill-pane", "-t", pane),
    /** Waits until the turn that gave this output is over. Both clients then say how long they worked. */
    finishes: (output) => shows(new RegExp(`${output}[^]* for \\d+(?:m \\d+)?s`)),
    /** Types a line and sends it. It gives the time just before it was sent. */
    async submit(line) {
      const [, mode, text] = /^(!?)(.*)$/.exec(line);
      // A client enters its shell mode at a typed `!`. The rest is pasted, or the Enter after fast typing is taken for part of it.
      if (mode) await press(mode);
      await tmux(home, "set-buffer", "--", text, ";", "paste-buffer", "-p", "-d", "-t", pane);
      await shows(text);
      const sentAtMs = Date.now();
      await press("Enter");
      return sentAtMs;
    },
  };
}

export async function openClaude(home, url, args = []) {
  const terminal = await openTerminal(home, [CLAUDE, ...args], claudeVariables(home, url));
  await terminal.shows(/ mode on|for shortcuts/);
  return terminal;
}

/** With `trustsHooks`, it accepts the hooks that Codex has not seen before. */
export async function openCodex(home, { args = [], trustsHooks = false } = {}) {
  const terminal = await openTerminal(home, [...CODEX, ...args]);
  if (trustsHooks) {
    await terminal.shows("Trust all and continue");
    await terminal.press("Down");
    await terminal.shows(/› \d\. Trust all/);
    await terminal.press("Enter");
  }
  await terminal.shows(/gpt-.* · ~\/work|Would you like to run/i);
  return terminal;
}
