import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { linesOf, resultOf } from "../../fixtures/builders/log.js";
import { isProcessGone, readProcessStat } from "../../src/platform/processes/inspect.js";
import { listenIn } from "../support/listener.js";
import { claude, machine, NODE, PROGRAM } from "../support/machine.js";

const NEM_RUN = `"${NODE}" "${PROGRAM}" run`;
const isLinux = process.platform === "linux";
const until = (holds) => vi.waitFor(() => expect(holds()).toBe(true), { timeout: 30_000, interval: 50 });

function liveMachine() {
  const home = machine();
  delete home.env.NEM_NOW;
  return home;
}

/** Starts a shell script in a process group of its own, which is killed when the test ends. */
function startScript(home, script, variables = {}) {
  const env = { ...home.env, ...variables };
  const child = spawn("sh", ["-c", script], { cwd: home.home, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (data) => (output[name] += data));
  onTestFinished(() => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGKILL");
  });
  const done = once(child, "close").then(([status, signal]) => ({ status, signal, ...output }));
  return { pid: child.pid, output, done };
}

const runScript = (home, script, variables) => startScript(home, script, variables).done;

describe("signals", () => {
  /** Prints each signal that it gets. SIGUSR2, which is sent last and passed on in its turn, ends it. */
  const COUNTER = `
    for (const name of ["SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT"]) process.on(name, () => console.log(name));
    process.on("SIGUSR2", () => process.exit());
    setInterval(() => {}, 1000);
    console.log("up");`;

  test.each([
    ["SIGTERM", "group", ""],
    ["SIGINT", "group", ""],
    ["SIGHUP", "group", ""],
    ["SIGQUIT", "group", ""],
    ["SIGTERM", "process", ""],
    ["SIGINT", "process", ""],
    ["SIGTERM", "group", "--timeout 1h"],
  ])("a %s to nem's %s reaches the command once %s", async (signal, to, flags) => {
    const home = liveMachine();
    home.write("counter.cjs", COUNTER);
    const { pid, output, done } = startScript(home, `exec ${NEM_RUN} ${flags} -- "${NODE}" counter.cjs`);
    await until(() => output.stdout === "up\n");
    process.kill(to === "group" ? -pid : pid, signal);
    await until(() => output.stdout.includes(signal));
    process.kill(pid, "SIGUSR2");
    expect((await done).stdout).toBe(`up\n${signal}\n`);
  });

  test.runIf(isLinux)("a group's signal reaches a command that has made a group of its own", async () => {
    const { pid, output, done } = startScript(
      liveMachine(),
      `exec ${NEM_RUN} -- timeout 60 sh -c 'echo up; exec sleep 60'`,
    );
    await until(() => output.stdout === "up\n");
    process.kill(-pid, "SIGTERM");
    expect((await done).status).toBe(143);
  });

  test.each(["", "--stall-after 1h"])("under nohup %s, a hang-up ends nothing", async (flags) => {
    const home = liveMachine();
    const script = "kill -HUP $$; echo up; until test -e go; do sleep 0.1; done; echo finished";
    const { pid, output, done } = startScript(home, `exec nohup ${NEM_RUN} ${flags} -- sh -c '${script}'`);
    await until(() => output.stdout === "up\n");
    process.kill(-pid, "SIGHUP");
    home.write("go", "");
    expect(await done).toMatchObject({ status: 0, stdout: "up\nfinished\n" });
  });

  test.runIf(isLinux)("what the calling script ignores stays ignored, for nem and for the command", async () => {
    const script = "kill -INT $$ $PPID; kill -TERM $$ $PPID; echo finished";
    expect(await runScript(liveMachine(), `trap '' INT TERM; ${NEM_RUN} -- sh -c '${script}'; echo $?`)).toMatchObject({
      stdout: "finished\n0\n",
    });
  });

  test("nem dies of SIGINT only if the command did", async () => {
    const ending = (script) => runScript(liveMachine(), `exec ${NEM_RUN} -- sh -c '${script}'`);
    expect([await ending("exit 130"), await ending("kill -INT $$")]).toMatchObject([
      { status: 130 },
      { signal: "SIGINT" },
    ]);
  });

  test.runIf(isLinux)("a command with a time limit is suspended, resumed and killed with its nem", async () => {
    const { pid, output } = startScript(
      liveMachine(),
      `exec ${NEM_RUN} --timeout 1h -- sh -c 'echo $$; exec sleep 60'`,
    );
    await until(() => output.stdout !== "");
    const command = Number(output.stdout);
    process.kill(-pid, "SIGTSTP");
    await until(() => readProcessStat(command).state === "T" && readProcessStat(pid).state === "T");
    process.kill(-pid, "SIGCONT");
    await until(() => readProcessStat(command).state === "S");
    process.kill(-pid, "SIGKILL");
    await until(() => isProcessGone(command, undefined));
  });
});

describe("descriptors and variables", () => {
  test("those above 2 can be read and written, in order with the output whose file they share", async () => {
    const home = liveMachine();
    home.write("input", "read\n");
    const script = "echo logged >&3; cat <&5; echo shared >&9; echo last";
    expect(await runScript(home, `${NEM_RUN} -- sh -c '${script}' 3>log 5<input 9>&1`)).toMatchObject({
      status: 0,
      stdout: "read\nshared\nlast\n",
    });
    expect(readFileSync(home.path("log"), "utf8")).toBe("logged\n");
  });

  test.runIf(isLinux)("the command gets none of Node's own", async () => {
    const list = async (wrapper) => (await runScript(liveMachine(), `${wrapper} ls /proc/self/fd 7</dev/null`)).stdout;
    expect(await list(`${NEM_RUN} --`)).toBe(await list(""));
  });

  test("a variable that a shell could not set arrives", async () => {
    expect((await liveMachine().spawn("run -- printenv a.b", { "a.b": "kept" })).stdout).toBe("kept\n");
  });

  test("a stall is told, and sets the status, when nobody reads nem's output any more", async () => {
    const home = liveMachine();
    const told = listenIn(home);
    const script = "until test -e closed; do sleep 0.1; done; exit 3";
    await runScript(home, `{ ${NEM_RUN} -- sh -c '${script}' 2>&1; echo $? > status; } | { exec <&-; touch closed; }`);
    expect([readFileSync(home.path("status"), "utf8"), told().length]).toEqual(["3\n", 1]);
  });
});

describe.each([-2, 2, -100])("when the clock is set by %i hours during a run", (hours) => {
  const withClock = (home) => {
    const shift = `(require("fs").existsSync("${home.path("set")}") ? ${hours} * 3600e3 : 0)`;
    const preload = home.write("clock.cjs", `const real = Date.now; Date.now = () => real() + ${shift};`);
    return { NODE_OPTIONS: `--require ${preload}` };
  };

  test("a stall in its output is found, and its length is true", async () => {
    const home = liveMachine();
    home.write("output", linesOf(resultOf("run-1", { subtype: "error_max_turns" })));
    const clock = withClock(home);
    expect((await runScript(home, `${NEM_RUN} -- sh -c 'touch set; cat output'`, clock)).status).toBe(1);
    const { runs } = JSON.parse((await home.spawn("runs --json", clock)).stdout);
    expect(runs).toMatchObject([{ verdict: "budget" }]);
    expect(runs[0].duration_s).toBeLessThan(3600);
  });

  test("a stall in its transcript is found", async () => {
    const home = liveMachine();
    const started = startScript(
      home,
      `${NEM_RUN} -- sh -c 'echo up; until test -e set; do sleep 0.1; done'`,
      withClock(home),
    );
    await until(() => started.output.stdout === "up\n");
    home.save(claude("run-1", { headless: true, cwd: home.home, start: Date.now() }).prompt(0).apiError(0));
    home.write("set", "");
    expect(await started.done).toMatchObject({ status: 1, stderr: expect.stringContaining("stall (failed)") });
  });

  test("a run is hung only once its transcript is still", async () => {
    const home = liveMachine();
    const path = home.write(claude("run-1").path, "");
    home.write("output", linesOf({ type: "system", session_id: "run-1" }));
    const script = `cat output; touch set; for n in $(seq 20); do sleep 0.2; touch ${path}; done; touch worked; sleep 60`;
    const { stderr } = await runScript(home, `${NEM_RUN} --stall-after 3s -- sh -c '${script}'`, withClock(home));
    expect([existsSync(home.path("worked")), stderr]).toEqual([true, expect.stringContaining("stall (hung)")]);
  });
});
