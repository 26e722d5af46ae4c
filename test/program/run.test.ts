import { existsSync, readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { linesOf, resultOf } from "../../fixtures/builders/log.js";
import { isProcessGone } from "../../src/platform/processes/inspect.js";
import { listenIn } from "../support/listener.js";
import { claude, machine, NODE, PROGRAM } from "../support/machine.js";
import { NAME } from "../support/scripts.js";

function liveMachine() {
  const home = machine();
  delete home.env.NEM_NOW;
  return home;
}

const wrapping = (script, ...flags) => ["run", ...flags, "--", "sh", "-c", script];
const verdicts = async (home) =>
  (await home.json("runs")).runs.map(({ verdict, exit_code }) => `${verdict} ${exit_code}`);
const until = (holds) => vi.waitFor(async () => expect(await holds()).toBe(true), { timeout: 30_000, interval: 100 });

test("input, arguments, both outputs and the status pass through, and no word of the command is kept", async () => {
  const home = liveMachine();
  const script = `cat; echo "$${NAME} $*"; echo zebra > /dev/stderr; exit 3`;
  const { status, stdout, stderr } = await home.spawn([...wrapping(script), "sh", "--help", "--a b", "007", ""], {
    input: "in\n",
  });
  expect([status, stdout, stderr]).toEqual([
    3,
    "in\n0 --help --a b 007 \n",
    expect.stringMatching(/^zebra\nnem: the run is a stall \(failed\)/),
  ]);
  expect(await verdicts(home)).toEqual(["failed 3"]);
  expect(readFileSync(home.store).includes("zebra")).toBe(false);
  expect(await home.spawn(wrapping(`echo $${NAME}`), { [NAME]: "5" })).toMatchObject({
    status: 0,
    stdout: "5\n",
    stderr: "",
  });
});

test("outputs that share a file keep their order, and what the command leaves running keeps its output", async () => {
  const home = liveMachine();
  const inner = "for n in 1 2 3; do echo $n; echo e$n >&2; done; (until test -e go; do sleep 0.1; done; echo late) &";
  await home.spawn(wrapping(`"${NODE}" "${PROGRAM}" run -- sh -c '${inner}' > log 2>&1`));
  home.write("go", "");
  await until(() => readFileSync(home.path("log"), "utf8") === "1\ne1\n2\ne2\n3\ne3\nlate\n");
});

test("a run that exits 0 with a stall in its output exits 1, and is told at once, and not again", async () => {
  const home = liveMachine();
  const told = listenIn(home);
  home.write("output", linesOf(resultOf("run-1", { permission_denials: [{}] })));
  expect((await home.spawn(wrapping("cat output", "--name", "night"))).status).toBe(1);
  await home.text("watch --once --notify");
  expect(told()).toMatchObject([{ kind: "denied", chat: "run-1", message: expect.stringMatching(/^night in /) }]);
});

test("a signal is passed on, and the run is killed although it then exits 0", async () => {
  const home = liveMachine();
  const { child, output, done } = home.start(
    wrapping("trap 'echo got; exit 0' TERM; echo up; while :; do sleep 0.1; done"),
  );
  await until(() => output.stdout === "up\n");
  expect(await verdicts(home)).toEqual(["running null"]);
  child.kill("SIGTERM");
  expect(await done).toMatchObject({ status: 1, stdout: "up\ngot\n" });
  expect(await verdicts(home)).toEqual(["killed 0"]);
});

test("a run whose nem was killed is found killed", async () => {
  const home = liveMachine();
  const { child, output, done } = home.start(wrapping("while echo up; do sleep 0.1; done"));
  await until(() => output.stdout !== "");
  child.kill("SIGKILL");
  await done;
  expect(await verdicts(home)).toEqual(["killed null"]);
});

test("a command that outlives its killed nem is named, for as long as it runs", async () => {
  const home = liveMachine();
  const { child, output } = home.start(wrapping("echo $$; until test -e go; do sleep 0.1; done"));
  const evidence = async () => (await home.json("stalls")).stalls[0]?.evidence ?? "";
  await until(() => output.stdout !== "");
  child.kill("SIGKILL");
  await until(async () => (await evidence()).includes(`still running, unwatched, as process ${Number(output.stdout)}`));
  home.write("go", "");
  await until(async () => (await evidence()).includes("before the command had ended"));
});

test.each([
  ["--timeout", "killed 143"],
  ["--stall-after", "hung 143"],
])("%s ends the whole group", async (flag, verdict) => {
  const home = liveMachine();
  const { status, stdout } = await home.spawn(wrapping("sleep 300 & echo $!; wait", flag, "1s"));
  expect([status, isProcessGone(Number(stdout), undefined), await verdicts(home)]).toEqual([143, true, [verdict]]);
});

test("a subagent that writes keeps a silent run alive, and another chat does not", async () => {
  const busy = async (chat) => {
    const home = liveMachine();
    const path = home.write(claude(chat, { agent: "a" }).path, "");
    const script = `echo '{"type":"system","session_id":"run-1"}'; for n in $(seq 25); do sleep 0.2; touch ${path}; done; touch finished`;
    await home.spawn(wrapping(script, "--stall-after", "3s"));
    return existsSync(home.path("finished"));
  };
  expect(await Promise.all([busy("run-1"), busy("other")])).toEqual([true, false]);
});

test("a run at its limit is run again only when asked, and then is no stall if it recovers", async () => {
  const home = liveMachine();
  const api_error_params = { rate_limit_info: { resetsAt: Math.floor(Date.now() / 1000) - 600 } };
  for (const id of [1, 2, 3])
    home.write(
      `${id}`,
      linesOf(resultOf(`run-${id}`, id < 3 ? { is_error: true, api_error_status: 429, api_error_params } : {})),
    );
  const script = "echo >> tries; cat $(wc -l < tries | tr -d ' ')";
  expect((await home.spawn(wrapping(script))).status).toBe(1);
  expect((await home.spawn(wrapping(script, "--name", "night", "--wait-for-limit", "5"))).status).toBe(0);
  expect(await verdicts(home)).toEqual(["ok 0", "limit 0", "limit 0"]);
  expect((await home.run("stalls --check --name night --expect 1")).status).toBe(0);
});

test("with a damaged store the command runs, a failure is told, and the run is kept for later", async () => {
  const home = liveMachine();
  const told = listenIn(home);
  home.write("nem/nem.db", "not a database".repeat(100));
  expect(await home.spawn(wrapping("echo ran; exit 4"))).toMatchObject({
    status: 4,
    stdout: "ran\n",
    stderr: expect.stringContaining("not in the store yet"),
  });
  expect(told()).toMatchObject([{ kind: "failed" }]);
  home.write("nem/nem.db", "");
  expect(await verdicts(home)).toEqual(["failed 4"]);
});

test("with no data folder to write to, the command runs, and runs again after a limit", async () => {
  const home = liveMachine();
  const api_error_params = { rate_limit_info: { resetsAt: Math.floor(Date.now() / 1000) - 600 } };
  home.write("limit", linesOf(resultOf("run-1", { is_error: true, api_error_status: 429, api_error_params })));
  const command = wrapping("cat limit && rm limit || echo ran", "--wait-for-limit", "1");
  expect(await home.spawn(command, { NEM_HOME: `${home.write("file", "")}/nem` })).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/\nran\n$/),
  });
});

test.each([
  ["run claude -p", 2, "put -- before the command"],
  ["run --", 2, "give the command after --"],
  ["run --every 1h -- true", 2, "--every needs a --name"],
  ["run --timeout 5 -- true", 2, "not a duration"],
  ["run -- no-such-program", 127, "cannot run no-such-program"],
])("nem %s", async (line, status, message) => {
  expect(await liveMachine().spawn(line)).toMatchObject({ status, stderr: expect.stringContaining(message) });
});

test("a config that is refused, or a mistyped flag, is told, and a stall is found all the same", async () => {
  const home = liveMachine();
  const told = listenIn(home);
  await home.spawn("run --stall-afer 1m -- true");
  home.write("nem/config.json", readFileSync(home.path("nem/config.json"), "utf8").replace("{", '{"work_capp": "5m",'));
  home.write("output", linesOf(resultOf("run-1", { permission_denials: [{}] })));
  expect((await home.spawn(wrapping("cat output"))).status).toBe(1);
  await home.run("watch --once --notify");
  expect(
    told()
      .map(({ message }) => message)
      .join("\n"),
  ).toMatch(/^nem run .*stall-afer.*\nnem run .*work_capp.*\n.*denied.*\nnem watch .*work_capp[^\n]*$/);
});

test("a slow reader is no silence, and output that cannot be written is a failure", async () => {
  const home = liveMachine();
  const nem = `"${NODE}" "${PROGRAM}" run`;
  expect((await home.spawn(wrapping(`${nem} --stall-after 1s -- seq 200000 | (sleep 3; wc -l)`))).stdout.trim()).toBe(
    "200000",
  );
  expect(await home.spawn(wrapping(`${nem} -- echo hi > /dev/full`))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("the disk is full"),
  });
});
