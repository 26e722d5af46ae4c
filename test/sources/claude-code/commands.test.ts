import { describe, expect, test } from "vitest";
import { second, states } from "../../support/board.js";
import { claude, machine } from "../../support/machine.js";

describe("a `!` command", () => {
  test("is the person's time, and the model's answer is a turn", async () => {
    const home = machine(claude().turn(0, 60).typedShell(100, 20).reply(10));
    expect(await home.turns()).toEqual(["prompt done 60", "prompt done 10"]);
    expect(await home.total()).toMatchObject({ agent_s: 70, human_s: 120 });
  });

  test("that gets no answer is no turn", async () => {
    const home = machine(claude().turn(0, 60).typedShell(100, 20));
    expect(await home.turns()).toEqual(["prompt done 60"]);
    expect(await states(home, 200)).toEqual(["chat-1 ready"]);
  });
});

describe("a chat that is resumed after its process died", () => {
  const killed = (options) => claude("chat-1", options).prompt(0).call(5, "Bash", { command: "npm test" });

  test("keeps the dead turn as it was", async () => {
    const chat = killed().resumeInCall(900);
    expect(await states(machine(chat), 910)).toEqual(["chat-1 ready"]);
    const home = machine(chat.turn(10, 7));
    expect(await home.turns()).toEqual(["prompt unfinished 5", "prompt done 7"]);
    expect((await home.total()).agent_s).toBe(12);
  });

  test("takes no closed question for an answer", async () => {
    const home = machine(claude().prompt(0).call(5, "AskUserQuestion").resumeInCall(900).turn(10, 7));
    expect(await home.turns()).toEqual(["prompt asked 5", "prompt done 7"]);
  });

  test("starts a turn of its own if it goes on unasked", async () => {
    const chat = killed().result(5).user(900, "Continue from where you left off.", { isMeta: true }).reply(8);
    expect(await machine(chat).turns()).toEqual(["prompt unfinished 10", "automatic done 8"]);
  });

  test("still shows that the headless run before it died in a tool", async () => {
    const home = machine(killed({ headless: true }).resumeInCall(900).turn(1, 7));
    expect((await home.json("stalls --since 30d")).stalls).toMatchObject([{ kind: "died-in-tool" }]);
  });
});

describe("a forked skill", () => {
  const run = () => claude("run", { headless: true });
  const skill = (options = { headless: true }) =>
    claude("run", { ...options, agent: "a1" })
      .skillInstruction(1)
      .tool(100, "Bash");
  const stallsOf = async (home) => (await home.json("stalls --since 30d")).stalls;

  test("that ends well in a headless run is a finished turn, spent on its subagent", async () => {
    const home = machine(run().forkedSkill(0, 300).exit(1, 0.4), skill().reply(197));
    expect(await home.turns()).toEqual(["prompt done 300"]);
    expect(await home.total()).toMatchObject({ agent_s: 300, finished_turns: 1 });
    expect(JSON.stringify(await home.json("profile"))).toContain('"subagents_s":300');
    expect(await stallsOf(home)).toEqual([]);
  });

  test("keeps its turn when the run's stream is read too", async () => {
    const work = skill().reply(197);
    const home = machine(run().forkedSkill(0, 300).exit(1, 0.4), work);
    await home.text("import");
    const { uuid, timestamp, message } = JSON.parse(work.text.split("\n")[0]);
    const parent = { parent_tool_use_id: "forked-command-code-review", agent_id: "a1" };
    const stream = [
      { type: "system", subtype: "init", session_id: "run", uuid: "init" },
      { type: "user", session_id: "run", uuid, timestamp, message, ...parent },
    ];
    await home.text(["import", home.write("run.log", stream.map((row) => `${JSON.stringify(row)}\n`).join(""))]);
    expect(await home.turns()).toEqual(["prompt done 300"]);
  });

  test("counts alike when its subagent's file comes later", async () => {
    const home = machine(run().forkedSkill(0, 300).exit(1, 0.4));
    expect(await stallsOf(home)).toEqual([]);
    expect(await home.save(skill().reply(197)).turns()).toEqual(["prompt done 300"]);
  });

  test("is not taken for a change of format, whether it ends or is killed", async () => {
    const queued = () => run().bookkeeping({ type: "queue-operation", operation: "enqueue", content: "/code-review" });
    const cost = { type: "cost-state", modelUsage: { opus: { outputTokens: 20 } } };
    for (const main of [queued(), queued().forkedSkill(0, 300)])
      expect(await machine(main.bookkeeping(cost), skill()).run("import")).toMatchObject({ status: 0, stderr: "" });
  });

  test("that hits a usage limit is a stall", async () => {
    const home = machine(run().forkedSkill(0, 110, "You've hit your limit").exit(1, 0.4), skill().usageLimit(5));
    expect(await stallsOf(home)).toMatchObject([{ reason: "limit" }]);
  });

  test("that has not printed anything is working, and a stall once it has gone quiet", async () => {
    const timestamp = new Date(second(0)).toISOString();
    const main = run().bookkeeping({ type: "queue-operation", operation: "enqueue", timestamp });
    const home = machine(main, skill());
    expect(await stallsOf(home)).toMatchObject([{ reason: "killed" }]);
    expect(await states(home, 110)).toEqual(["run working"]);
  });

  test("holds an interactive turn open until the model has replied to its result", async () => {
    const chat = claude("run").launchSkill(0, "a1");
    expect(await states(machine(chat, skill({})), 110)).toEqual(["run waiting"]);
    const home = machine(chat.notification(200, "a1").reply(10), skill({}).reply(97));
    expect(await home.turns()).toEqual(["prompt done 210"]);
  });
});

test("a client that is idle beside a background shell is ready", async () => {
  const home = machine(claude().turn(0, 60).prompt(40));
  const session = { sessionId: "chat-1", status: "shell", statusUpdatedAt: second(105) };
  home.write(`.claude/sessions/${process.pid}.json`, JSON.stringify(session));
  expect(await states(home, 130)).toEqual(["chat-1 ready"]);
});
