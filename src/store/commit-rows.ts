import type { Commit, PullRequest } from "../core/commits.js";
import type { Db } from "./schema.js";

/** The chat that made it, and the name of the project that it was made in. */
type Origin = { readonly chat: string; readonly project: string };

/** Each chat's are together, and in order. Those in a project that the config excludes are left out. */
export function listCommits(db: Db): Promise<(Commit & Origin)[]> {
  return db
    .selectFrom("commits")
    .innerJoin("projects", "projects.location", "commits.location")
    .select(["chat", "name as project", "sha", "branch", "at_ms as atMs"])
    .where("name", "is not", null)
    .$narrowType<{ project: string }>()
    .orderBy("chat")
    .orderBy("ordinal")
    .execute();
}

export async function listPullRequests(db: Db): Promise<(PullRequest & Origin)[]> {
  const rows = await db
    .selectFrom("pull_requests")
    .innerJoin("projects", "projects.location", "pull_requests.location")
    .select(["chat", "name as project", "number", "branch", "opened", "at_ms as atMs"])
    .where("name", "is not", null)
    .$narrowType<{ project: string }>()
    .execute();
  return rows.map((row) => ({ ...row, opened: row.opened === 1 }));
}
