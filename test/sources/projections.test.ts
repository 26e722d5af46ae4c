import { expect, test } from "vitest";
import { Random } from "../../fixtures/random.js";
import { syntheticChat } from "../../fixtures/synthetic.js";
import { FORMATS } from "../../src/sources/index.js";
import { Reading } from "../../src/sources/reading/reading.js";
import { claude, codex } from "../support/machine.js";
import { threadsOf } from "../support/reading.js";

test("no source reads a field that it has not asked for", () => {
  const random = new Random(3);
  const long = "word ".repeat(500);
  const transcripts = [
    ...Array.from({ length: 12 }, () => syntheticChat(random, { startMs: 1.77e12, turns: 4, bulky: true })),
    claude()
      .title("t")
      .prompt(0, long)
      .launchSubagent(1, "a")
      .launchShell(1, "b")
      .notification(1, "a")
      .call(1, "AskUserQuestion")
      .result(1, {}, long)
      .tool(1, "TodoWrite", { todos: [{ status: "completed" }, {}] })
      .interrupt(1)
      .prompt(1)
      .apiError(1)
      .launchSkill(1, "s")
      .call(1, "Bash")
      .resumeInCall(9)
      .exit(1, 2),
    codex("c", { paginated: true })
      .prompt(0, long)
      .call(1, "request_user_input")
      .result(1, long)
      .call(1, "exec_command", { cmd: "sleep 5" })
      .result(1, "Process running with session ID 4")
      .call(1, "write_stdin", { session_id: 4 })
      .result(1)
      .abort(1)
      .summarize(1)
      .begin(1, null)
      .typedShellEnds(1)
      .end(0)
      .typeGoal(1)
      .pursueGoal(0)
      .script(1, `const patch = "${long}"; await tools.exec_command({cmd: "npm test"})`)
      .scriptEnds(1, { output: long, session_id: 5 })
      .updateGoal(1, "complete")
      .reply(1),
  ];
  for (const transcript of transcripts) {
    const plain = new Reading("transcript.jsonl");
    const source = FORMATS.find(({ claims }) => claims(transcript.records[0], ""));
    for (const line of transcript.text.trim().split("\n")) source.read(JSON.parse(line), plain);
    expect(threadsOf({ records: transcript.records })).toEqual(plain.threads());
  }
});
