import type { Commit, PullRequest } from "../core/commits.js";
import type { Db } from "./schema.js";
import { anyOf, put } from "./statements.js";

export type ChatCommits = {
  readonly chat: string;
  readonly commits: readonly Commit[];
  readonly pullRequests: readonly PullRequest[];
};

export async function writeCommitRows(db: Db, chats: readonly ChatCommits[]): Promise<void> {
  for (const table of ["commits", "pull_requests"] as const)
    await db
      .deleteFrom(table)
      .where("chat", "in", anyOf(chats.map(({ chat }) => chat)))
      .execute();
  await put(
    db,
    "commits",
    chats.flatMap(({ chat, commits }) =>
      commits.map(({ sha, branch, atMs }, ordinal) => ({ chat, ordinal, sha, branch, at_ms: atMs })),
    ),
  );
  await put(
    db,
    "pull_requests",
    chats.flatMap(({ chat, pullRequests }) =>
      pullRequests.map(
        ({ number, branch, opened, atMs }) => ({ chat, number, branch, opened: opened ? 1 : 0, at_ms: atMs }) as const,
      ),
    ),
  );
}

type OfChat = { readonly chat: string };

/** Each chat's are together, and in order. */
export function listCommits(db: Db): Promise<(Commit & OfChat)[]> {
  return db
    .selectFrom("commits")
    .select(["chat", "sha", "branch", "at_ms as atMs"])
    .orderBy("chat")
    .orderBy("ordinal")
    .execute();
}

export async function listPullRequests(db: Db): Promise<(PullRequest & OfChat)[]> {
  const rows = await db
    .selectFrom("pull_requests")
    .select(["chat", "number", "branch", "opened", "at_ms as atMs"])
    .execute();
  return rows.map((row) => ({ ...row, opened: row.opened === 1 }));
}
