import { spawnSync } from "node:child_process";
import { expect, onTestFinished, test, vi } from "vitest";
import { hook, second } from "../support/board.js";
import { claude, machine, NODE, PROGRAM } from "../support/machine.js";

const hasTmux = spawnSync("tmux", ["-V"]).status === 0;

test.skipIf(!hasTmux && !process.env.CI)(
  "Enter goes to a chat's pane or gives its command, and d dismisses it until it changes",
  async () => {
    const inPane = claude("in-pane").turn(0, 5);
    const loose = claude("loose", { cwd: "/code/it's" }).turn(0, 10);
    const home = machine(inPane, loose).at(second(60));
    const socket = home.path("tmux");
    const tmux = (...args) =>
      spawnSync("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...args], {
        env: home.env,
        encoding: "utf8",
      }).stdout.trim();
    const shows = (pattern) =>
      vi.waitFor(() => expect(tmux("capture-pane", "-p", "-t", "%0")).toMatch(pattern), { timeout: 30_000 });
    const press = (...keys) => tmux("send-keys", "-t", "%0", ...keys);
    onTestFinished(() => void tmux("kill-server"));
    tmux("new-session", "-d", "-x", "100", "-y", "24", NODE, PROGRAM, "watch");
    tmux("new-window", "-d", "cat");
    await hook(
      home,
      inPane,
      0,
      "UserPromptSubmit",
      {},
      { TMUX: `${socket},${tmux("display", "-p", "#{pid}")},0`, TMUX_PANE: "%1" },
    );

    await shows(/› +ready.*in-pane/);
    press("Down", "Enter");
    await shows(/cd '\/code\/it'\\''s' && claude --resume loose/);
    await shows(/knows no pane of this chat/);
    press("d");
    await shows(/1 of 1 needs you.*u shows 1 dismissed/s);
    home.save(loose.turn(10, 10));
    await shows(/2 of 2 need you/);
    press("Enter");
    await vi.waitFor(() => expect(tmux("display", "-p", "#{pane_id}")).toBe("%1"), { timeout: 30_000 });
  },
);
