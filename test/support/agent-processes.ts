/** Stand-ins for agents' processes: a shell under the agent's name, which holds files open and runs what it is told. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { onTestFinished } from "vitest";
import { second } from "./board.js";
import { NODE, PROGRAM } from "./machine.js";

const OBEYS = 'while read -r -u 3 line; do eval "$line"; echo >&3; done';

export function startAgent(home, name, { source = name, args = [], files = [], variables = {} } = {}) {
  const program = home.path(`bin/${name}`);
  home.write("bin/keep", "");
  if (!existsSync(program)) symlinkSync("/bin/bash", program);
  const terminal = home.write(`terminals/${Math.random()}`, "");
  const [input, ...held] = [terminal, ...files].map((path) => openSync(path, "r"));
  const child = spawn(program, ["--norc", "-c", OBEYS, ...args], {
    stdio: [input, "ignore", "ignore", "pipe", ...held],
    env: { ...home.env, ...variables },
    detached: true,
  });
  for (const file of [input, ...held]) closeSync(file);
  const exited = once(child, "exit");
  const agent = {
    pid: child.pid,
    async run(line) {
      child.stdio[3].write(`${line}\n`);
      await once(child.stdio[3], "data");
    },
    /** Runs the built hook, as the agent does. `before` stands before Node on its command line. */
    hook(chat, seconds, event, { more = {}, before = "" } = {}) {
      const payload = { session_id: chat.id, transcript_path: home.path(chat.path), cwd: "/code/api" };
      const input = home.write("payload.json", JSON.stringify({ ...payload, hook_event_name: event, ...more }));
      const now = new Date(second(seconds)).toISOString();
      return agent.run(`NEM_NOW=${now} ${before} '${NODE}' '${PROGRAM}' hook --source ${source} < '${input}'`);
    },
    typeAt: (seconds) => touch(terminal, seconds),
    async kill() {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGKILL");
      await exited;
    },
  };
  onTestFinished(agent.kill);
  return agent;
}

function touch(path, seconds) {
  utimesSync(path, second(seconds) / 1000, second(seconds) / 1000);
  return path;
}

const STARTS = ".codex/tmp/arg0-linux";
let started = 0;

/** A process of Codex, with the files that the real one leaves. */
export function startCodex(home, seconds, { args = [], pane = "%0" } = {}) {
  const folder = `${STARTS}/codex-arg0-${process.pid}-${started++}`;
  const own = touch(home.write(`${folder}/.lock`, ""), seconds);
  touch(home.path(STARTS), seconds);
  const PATH = `${home.path(".codex/packages/app-server-daemon/bin")}:${home.env.PATH}`;
  const variables = { TMUX: "/tmp/tmux,1,0", TMUX_PANE: pane, ...(args.includes("--managed-daemon") && { PATH }) };
  const agent = startAgent(home, "codex", { args, files: [own], variables });
  let descriptor = 5;
  return {
    ...agent,
    /** It takes the chat's lock, for a terminal that asks for the chat at that moment. */
    async open(chat, atSeconds) {
      const lock = touch(home.write(`.codex/thread-writer-locks/${chat.id}.lock`, ""), atSeconds);
      attach(home, chat, atSeconds);
      await agent.run(`exec ${descriptor++}< '${lock}'`);
    },
    async quit(atSeconds) {
      await agent.kill();
      rmSync(home.path(folder), { recursive: true });
      touch(home.path(STARTS), atSeconds);
    },
  };
}

export const startDaemon = (home) => startCodex(home, -100, { args: ["app-server", "--managed-daemon"], pane: "%99" });

/** A terminal takes the chat up. */
export function attach(home, chat, seconds) {
  touch(home.write(`.codex/tui-thread-reference-capabilities/${chat.id}`, ""), seconds);
}
