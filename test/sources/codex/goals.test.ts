import { describe, expect, test } from "vitest";
import { hook, states } from "../../support/board.js";
import { codex, machine } from "../../support/machine.js";
import { turnsOf } from "../../support/reading.js";

const firstStep = () => codex().typeGoal(0).pursueGoal(0).say(60);

describe("a Codex goal", () => {
  test("is one typed turn, however it is read", async () => {
    const chat = firstStep().end(0).pursueGoal(1).reply(99).pursueGoal(0).updateGoal(30, "complete").reply(10);
    expect(await machine(chat).turns()).toEqual(["prompt done 200"]);
    const home = machine();
    const lines = chat.text.split(/(?<=\n)/);
    for (let count = 1; count <= lines.length; count++) {
      home.write(chat.path, lines.slice(0, count).join(""));
      await home.text("import");
    }
    expect(await home.turns()).toEqual(["prompt done 200"]);
    expect(await home.total()).toMatchObject({ agent_s: 200, human_s: 0 });
  }, 30_000);

  test("that is set in the middle of a turn extends that turn", () => {
    expect(turnsOf(codex().prompt(0).typeGoal(10).reply(20).pursueGoal(0).reply(70))).toEqual(["prompt done 100"]);
  });

  test("that is set just after a turn starts the next", () => {
    const chat = codex().prompt(0).reply(20).typeGoal(5).pursueGoal(0).reply(70);
    expect(turnsOf(chat)).toEqual(["prompt done 20", "prompt done 70"]);
  });

  test("starts a new turn when the person resumes it", () => {
    const chat = firstStep().typeGoal(5, "paused").end(5).typeGoal(20).pursueGoal(0).reply(9).pursueGoal(0).reply(1);
    expect(turnsOf(chat)).toEqual(["prompt done 70", "prompt done 10"]);
  });

  test("is read in older rollouts, which mark neither the typing nor the trigger", () => {
    const chat = codex().prompt(0).reply(5).updateGoal(10, "active");
    for (const tookS of [60, 40]) chat.begin(0).inject(0, "<goal_context>Go on.</goal_context>").reply(tookS);
    expect(turnsOf(chat)).toEqual(["prompt done 5", "prompt done 100"]);
  });

  test("is split at a question", () => {
    const chat = firstStep().call(0, "request_user_input").result(500, "yes").reply(5).pursueGoal(0).reply(5);
    expect(turnsOf(chat)).toEqual(["prompt asked 60", "answer done 10"]);
  });

  test("adds no time for the stretch in which Codex was not running", () => {
    expect(turnsOf(firstStep().end(0).pursueGoal(900).reply(5))).toEqual(["prompt done 60", "automatic done 5"]);
    expect(turnsOf(firstStep().pursueGoal(30).reply(5))).toEqual(["prompt unfinished 60", "automatic done 5"]);
    const retyped = firstStep().typeGoal(900).pursueGoal(0).reply(5);
    expect(turnsOf(retyped)).toEqual(["prompt unfinished 60", "prompt done 5"]);
  });

  test("keeps the chat working through each Stop hook, until it is met", async () => {
    const chat = firstStep();
    const home = machine(chat);
    await hook(home, chat, 60.1, "Stop", { turn_id: "1" });
    expect(await states(home, 61)).toEqual(["thread-1 working"]);
    expect(await states(home.save(chat.end(1)), 62)).toEqual(["thread-1 working"]);
    home.save(
      chat.pursueGoal(0).script(20, 'await tools.goals__update_goal({status: "complete"})').scriptEnds(0).say(9),
    );
    await hook(home, chat, 90.1, "Stop", { turn_id: "2" });
    expect(await states(home, 91)).toEqual(["thread-1 ready"]);
  });

  test("leaves the chat ready if Codex does not go on", async () => {
    expect(await states(machine(firstStep().end(0)), 66)).toEqual(["thread-1 ready"]);
    expect(await states(machine(firstStep().end(0).prompt(30).reply(10)), 101)).toEqual(["thread-1 ready"]);
  });
});

describe("a `!` command in Codex", () => {
  test("is no turn, and the chat is ready while it runs", async () => {
    const chat = codex().prompt(0).reply(60).begin(40, null);
    expect(await states(machine(chat), 300)).toEqual(["thread-1 ready"]);
    const home = machine(chat.typedShellEnds(600).end(0));
    expect(await home.turns()).toEqual(["prompt done 60"]);
    expect((await home.total()).agent_s).toBe(60);
  });

  test("is no turn in older rollouts, or when it is interrupted", () => {
    expect(turnsOf(codex().begin(0).inject(9, "<user_shell_command>ls</user_shell_command>").end(0))).toEqual([]);
    expect(turnsOf(codex().begin(0, null).abort(9))).toEqual([]);
  });

  test("leaves a running turn whole", () => {
    expect(turnsOf(codex().prompt(0).say(5).typedShellEnds(5).reply(5))).toEqual(["prompt done 15"]);
  });
});

test("a Codex turn whose process died ends at its open call", () => {
  const killed = () => codex().prompt(0).call(5, "exec_command", { cmd: "npm test" });
  for (const resumed of [killed().prompt(900), killed().result(900, "aborted").abort(0).prompt(5)])
    expect(turnsOf(resumed.reply(7))).toEqual(["prompt unfinished 5", "prompt done 7"]);
});
