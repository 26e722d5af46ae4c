import { describe, expect, test } from "vitest";
import * as other from "../../../fixtures/builders/others.js";
import { detectGitIntent, findCommitsAndPrs } from "../../../src/sources/tools/git-output.js";
import { claude, codex } from "../../support/machine.js";
import { eventsOf } from "../../support/reading.js";

const words = (made) => made.map(({ sha, number, branch }) => [sha ?? `#${number}`, branch].filter(Boolean).join(" "));
const madeBy = (transcript) => words(eventsOf(transcript).filter(({ kind }) => kind === "commit" || kind === "pr"));
const LINE = "[main 1a2b3c4] Fix it";

test.each([
  ["git commit -m x", `husky ok\n${LINE}\n 1 file changed`, ["1a2b3c4 main"]],
  ["git -C ../w -c user.name=x commit -m x", "[fix/a (root-commit) 1a2b3c4d5] x", ["1a2b3c4d5 fix/a"]],
  ["git rebase --continue", "[detached HEAD 1a2b3c4] x", ["1a2b3c4"]],
  ["git commit -m a; git commit -m b", `${LINE}\r\n[main 5d6e7f8] b`, ["1a2b3c4 main", "5d6e7f8 main"]],
  ["rtk git commit -m x", "ok 1 file changed\nok 1a2b3c4", ["1a2b3c4"]],
  ["git commit -qm x && git log --oneline -2", "1a2b3c4 x\n5d6e7f8 older", ["1a2b3c4"]],
  ["git commit -qm x; git log --oneline -1", "5d6e7f8 older", []],
  ["git commit -qm x && git log --oneline -1 origin/main", "5d6e7f8 another's", []],
  ["cat commit-notes.txt", LINE, []],
  ["git log --grep x | grep commit", LINE, []],
  ["git commit -m x", `hook said: ${LINE}`, []],
  ["cd $(mktemp -d) && git init && git commit --allow-empty -m x", LINE, []],
  ["gh pr create --fill", "Warning: 1 change\nhttps://example.com/a/b/pull/12\n", ["#12"]],
  ["gh pr create --head ann:fix/a", "https://example.com/a/b/pull/12", ["#12 fix/a"]],
  [
    "git push -u origin fix/a && gh pr create",
    "remote: https://example.com/a/b/pull/new/fix/a\nhttps://example.com/a/b/pull/7",
    ["#7 fix/a"],
  ],
  ["glab mr create", "https://example.com/a/b/-/merge_requests/3", ["#3"]],
  ["gh pr edit 12", "https://example.com/a/b/pull/12", []],
])("%s", (command, output, made) => {
  expect(words(findCommitsAndPrs(output, detectGitIntent({ command })))).toEqual(made);
});

describe("Claude Code", () => {
  test("a commit that the client names is found with no output, and counts once beside git's line", () => {
    const gitOperation = { commit: { sha: "1a2b3c4" }, push: { branch: "fix/a" } };
    const chat = () => claude().prompt(0);
    expect(madeBy(chat().shell(1, "./ship.sh", "", { gitOperation }))).toEqual(["1a2b3c4 fix/a"]);
    expect(madeBy(chat().shell(1, "git commit", LINE, { gitOperation }))).toEqual(["1a2b3c4 main"]);
  });

  test("a comment on a pull request is not the chat's own, and a link that is written again is one", () => {
    const chat = claude()
      .prompt(0)
      .shell(1, "gh pr comment 9", "", { gitOperation: { pr: { number: 9, action: "commented" } } });
    for (const second of [5, 6])
      chat.bookkeeping({ type: "pr-link", prNumber: 12, timestamp: `2026-03-09T10:00:0${second}Z` });
    expect(madeBy(chat)).toEqual(["#12"]);
  });
});

describe("Codex", () => {
  test("a commit whose hooks take long is found in the poll of its own process", () => {
    const chat = codex().prompt(0);
    chat.call(1, "exec_command", { cmd: "git commit -m x" }).result(1, "Process running with session ID 7\nOutput:\n");
    chat.call(1, "write_stdin", { session_id: 8 }).result(1, "Output:\n[main 9999999] Of another process");
    chat.call(1, "write_stdin", { session_id: 7 }).result(1, "Process running with session ID 7\nOutput:\n");
    chat.call(1, "write_stdin", { session_id: 7 }).result(1, `Output:\n${"hook\n".repeat(100)}${LINE}`);
    expect(madeBy(chat)).toEqual(["1a2b3c4 main"]);
  });

  test("a script's output is inside JSON", () => {
    const input = 'const r = await tools.exec_command({cmd: "git commit -m x"}); text(JSON.stringify(r))';
    const output = [{ text: "Script completed" }, { text: JSON.stringify({ exit_code: 0, output: `${LINE}\n` }) }];
    const chat = codex()
      .prompt(0)
      .record(1, "response_item", { type: "custom_tool_call", name: "exec", call_id: "c", input });
    expect(madeBy(chat.record(1, "response_item", { type: "custom_tool_call_output", call_id: "c", output }))).toEqual([
      "1a2b3c4 main",
    ]);
  });
});

const line = JSON.stringify(LINE);
test.each([
  ["pi", other.piRecords(), '"toolResult"', `"toolResult","content":[{"text":${line}}]`],
  ["Copilot CLI", other.copilotRecords(), '"success":true', `"result":{"content":${line}}`],
  [
    "Gemini CLI",
    other.geminiRecords(),
    '"success"',
    `"success","result":[{"functionResponse":{"response":{"output":"Output: ${LINE}"}}}]`,
  ],
  ["OpenCode", [other.openCodeExport()], '"completed",', `"completed","output":${line},`],
  ["Antigravity", other.antigravityRecords(), '11.000Z\\n"', `11.000Z\\n\\t\\t${LINE}"`],
])("%s's commits are found", (_, records, result, withOutput) => {
  const json = JSON.stringify(records).replaceAll("npm test", "git commit").replace(result, withOutput);
  expect(madeBy({ records: JSON.parse(json) })).toEqual(["1a2b3c4 main"]);
});
