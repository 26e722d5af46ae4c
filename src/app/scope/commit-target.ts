import { SHORT_SHA_LENGTH } from "../../core/commits.js";
import { groupBy } from "../../core/group-by.js";
import { Failure } from "../../platform/errors.js";
import type { Db } from "../../store/schema.js";
import { type Commits, loadCommits } from "./commits.js";
import type { History } from "./history.js";

const PULL_REQUEST = /^(?:(.+?):?)?#(\d+)$/;
const ADDRESS = /^https?:\/\/.*?([^/]+)\/(?:pull|-\/merge_requests)\/(\d+).*/;

/** Reads `#123`, `api#123`, its address or a hash. Undefined if it is none of these, or no commit has that hash. */
export async function findCommits(
  db: Db,
  history: History,
  typed: string,
): Promise<{ label: string; commits: Commits } | undefined> {
  const [, project, number] = ADDRESS.exec(typed) ?? PULL_REQUEST.exec(typed) ?? [];
  const hash = typed.toLowerCase();
  if (number === undefined && !(hash.length >= SHORT_SHA_LENGTH && /^[\da-f]+$/.test(hash))) return undefined;
  const found = [...(await loadCommits(db, history)).values()]
    .flat()
    .filter(({ sha, pr, project: { name } }) =>
      number === undefined
        ? sha.startsWith(hash) || hash.startsWith(sha)
        : pr === Number(number) &&
          (project === undefined || `/${name}`.toLowerCase().endsWith(`/${project.toLowerCase()}`)),
    );
  const projects = [...new Set(found.map((commit) => commit.project.name))];
  if (number !== undefined && projects.length !== 1) {
    throw new Failure(
      projects.length === 0
        ? `no transcript shows a commit of the pull request ${typed}. \`nem stats --by pr --all\` lists those that nem knows.`
        : `"${typed}" could be ${projects.map((name) => `${name}#${number}`).join(", or ")}`,
    );
  }
  if (found.length === 0) return undefined;
  const label = `${projects.join(", ")} ${number === undefined ? hash.slice(0, SHORT_SHA_LENGTH) : `#${number}`}`;
  return { label, commits: groupBy(found, ({ chat }) => chat.id) };
}
