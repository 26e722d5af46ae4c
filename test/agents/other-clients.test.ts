import { readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { EVENTUALLY, launch, liveMachine } from "./clients.js";
import { gate, mockModel } from "./mock-model.js";
import { CLIENTS, PROMPT, shellCall } from "./other-clients.js";
import { killProcesses } from "./processes.js";

/** Runs one turn with one command. It gives the time from the model's first request to its last answer. */
async function runTurn(home, { prepare }, { afterPreparing = async () => {}, beforeReplying }) {
  const clock = {};
  const url = await mockModel(async (request) => {
    const call = shellCall(request, `echo ran > ${home.path("work/ran.txt")} && sleep 2`);
    const isOfTurn = !clock.endMs && JSON.stringify(request).includes(PROMPT);
    if (isOfTurn) clock.startMs ??= Date.now();
    if (!call || !isOfTurn) return { text: "A title" };
    if (!clock.hasCalled) {
      clock.hasCalled = true;
      return sleep(1000, call);
    }
    await Promise.all([sleep(2000), beforeReplying?.()]);
    clock.endMs = Date.now();
    const mustSubmit = JSON.stringify(request.tools).includes('"submit_and_exit"');
    return mustSubmit
      ? { tool: "submit_and_exit", input: { summary: "It is all done.", verified: true } }
      : { text: "Done." };
  });
  const { command, variables } = await prepare(home, url);
  await afterPreparing();
  clock.launchMs = Date.now();
  const run = launch(home, command[0], command.slice(1), variables);
  run.stdin.end();
  const { status, output } = await run.done;
  expect(status, output).toBe(0);
  expect(readFileSync(home.path("work/ran.txt"), "utf8")).toBe("ran\n");
  return clock;
}

describe.each(CLIENTS)("$name", (agent) => {
  test("a scripted turn has its length", async () => {
    const home = liveMachine();
    const { launchMs, startMs, endMs } = await runTurn(home, agent, {});
    const { rows } = await home.json(["sql", "select source, turns.* from turns join chats on id = chat"]);
    expect(rows).toMatchObject([{ source: agent.source, trigger: "prompt", outcome: "done", tool_calls: 1 }]);
    const [{ started_at_ms, ended_at_ms, duration_ms }] = rows;
    expect(started_at_ms).toSatisfy((atMs) => launchMs < atMs && atMs <= startMs);
    expect(Math.abs(ended_at_ms - endMs)).toBeLessThan(1000);
    if (!agent.loadsInFirstTurn) expect(Math.abs(duration_ms - (endMs - startMs))).toBeLessThan(1000);
    expect((await home.json("doctor")).problems).toEqual([]);
  });

  if (!agent.folder) return;

  test("after setup, its hooks move the board", async () => {
    const home = liveMachine();
    home.write(`${agent.folder}/keep`, "");
    let chat = null;
    // Only a hook writes this record.
    const recordSays = (state) =>
      vi.waitFor(async () => expect((await home.json(`eta show --chat ${chat}`)).state).toBe(state), EVENTUALLY);
    await runTurn(home, agent, {
      afterPreparing: () => home.text("setup --yes"),
      async beforeReplying() {
        await vi.waitFor(async () => {
          const { chats } = await home.json("watch --once");
          expect(chats).toMatchObject([{ source: agent.source, project: "work", state: "working", alive: true }]);
          chat = chats[0].chat;
        }, EVENTUALLY);
        await recordSays("working");
      },
    });
    await recordSays("ready");
    // Its process has ended, as it should.
    await vi.waitFor(
      async () => expect((await home.json("watch --once")).chats).not.toMatchObject([{ reason: "crashed" }]),
      EVENTUALLY,
    );
    const { sources, hook_log } = await home.json("doctor");
    expect(sources.filter(({ chats }) => chats > 0)).toMatchObject([{ source: agent.source, chats: 1 }]);
    expect(hook_log.lines).toEqual([]);
  });

  test("after setup, a kill in a turn shows as a crash", async () => {
    const home = liveMachine();
    home.write(`${agent.folder}/keep`, "");
    const url = await mockModel((request) => (shellCall(request, "true") ? gate().opened : { text: "A title" }));
    const { command, variables } = await agent.prepare(home, url);
    await home.text("setup --yes");
    launch(home, command[0], command.slice(1), variables).stdin.end();
    const boardShows = (row) =>
      vi.waitFor(async () => expect((await home.json("watch --once")).chats).toMatchObject([row]), EVENTUALLY);
    await boardShows({ source: agent.source, state: "working", alive: true });
    await killProcesses(home);
    await boardShows({ state: "ready", reason: "crashed" });
  });

  test("its calls still run once nem is gone", async () => {
    const home = liveMachine();
    home.write(`${agent.folder}/keep`, "");
    await runTurn(home, agent, {
      async afterPreparing() {
        await home.text("setup --yes");
        const path = home.path(`${agent.folder}/${agent.hooks}`);
        const installed = readFileSync(path, "utf8");
        const program = /[^\s"']+nem\.cjs/.exec(installed)[0];
        writeFileSync(path, installed.replaceAll(dirname(program), home.path("gone")));
      },
    });
  });
});
