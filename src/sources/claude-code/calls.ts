/** A command's first record of progress tells when it really began. The others would cost an import 7% more. */

import { isTrunk } from "../../core/commits.js";
import type { CommitOrPullRequest } from "../../core/events.js";
import { amount, contentText, type Fields, fields, name, text, time } from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import type { Memory, Thread } from "../reading/reading.js";
import { findCommitsAndPrs, stopSeeking } from "../tools/git-output.js";

export function expectProgress(memory: Memory): void {
  memory.commands = (amount(memory.commands) ?? 0) + 1;
  memory.awaitsProgress = true;
}

export function readProgress(record: Fields, memory: Memory): void {
  const [elapsedS, atMs] = [amount(fields(record.data).elapsedTimeSeconds), time(record.timestamp)];
  if (!memory.awaitsProgress || elapsedS === undefined || atMs === 0) return;
  memory.running = hashRef(record.parentToolUseID);
  memory.runningSinceMs = atMs - elapsedS * 1000;
  memory.awaitsProgress = false;
}

/** Takes note of a call's result, and gives how long it ran, if its progress showed that. */
export function endProgress(ref: number, atMs: number, memory: Memory): number | undefined {
  if (memory.commands) memory.commands = Number(memory.commands) - 1;
  memory.awaitsProgress = Boolean(memory.commands);
  return ref === memory.running ? amount(Math.round(atMs - Number(memory.runningSinceMs))) : undefined;
}

/** The commits and pull requests of a chat. Newer clients name them, and older ones only have git's output. */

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
