/** The commits and pull requests of a chat. Newer clients name them, and older ones only have git's output. */

import { isTrunk } from "../../core/commits.js";
import type { CommitOrPullRequest } from "../../core/events.js";
import type { Fields } from "../../core/fields.js";
import { amount, contentText, fields, name, text, time } from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import { findCommitsAndPrs, stopSeeking } from "../git-output.js";
import type { Memory, Thread } from "../reading/reading.js";

export function readMade(record: Fields, result: Fields, id: string, thread: Thread, memory: Memory): void {
  const [sought, { gitOperation }] = [
    memory.seeking && stopSeeking(memory, hashRef(result.tool_use_id)),
    fields(record.toolUseResult),
  ];
  if (!sought && !gitOperation) return;
  const printed = findCommitsAndPrs(contentText(result.content), name(sought));
  const stated = statedIn(fields(gitOperation)).filter(
    ({ kind }) => kind === "pr" || !printed.some((one) => one.kind === kind),
  );
  // The client's branch is that of the folder it began in, which stays on the trunk while work goes on in a worktree.
  const branch = name(record.gitBranch);
  const checkedOut = isTrunk(branch ?? null) ? undefined : branch;
  for (const [index, made] of [...printed, ...stated].entries()) {
    const data = { ...made, checkedOut };
    thread.add(hashKey(`${id} made ${text(result.tool_use_id)}`, index), time(record.timestamp), data);
  }
}

function statedIn({ commit, push, pr }: Fields): CommitOrPullRequest[] {
  const [sha, number, branch] = [text(fields(commit).sha), amount(fields(pr).number), name(fields(push).branch)];
  const made: CommitOrPullRequest[] = /^[\da-f]{7,64}$/.test(sha)
    ? [{ kind: "commit", sha, branch: name(fields(commit).branch) ?? branch }]
    : [];
  // A comment or a merge may be on anybody's pull request.
  const isOpened = (fields(pr).action ?? "created") === "created";
  return Number.isSafeInteger(number) && number && isOpened
    ? [...made, { kind: "pr", number, opened: true, branch }]
    : made;
}

/** The client writes the link again after every turn. */
export function readLink(record: Fields, thread: Thread, memory: Memory): void {
  const [number, atMs] = [amount(record.prNumber), time(record.timestamp)];
  if (!number || !Number.isSafeInteger(number) || number === memory.linked) return;
  memory.linked = number;
  thread.add(hashKey(`pr ${number} ${atMs}`), atMs, { kind: "pr", number });
}
