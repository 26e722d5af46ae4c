import { resolve } from "node:path";
import leven from "leven";
import { groupBy } from "../../core/collections.js";
import { SHORT_SHA_LENGTH } from "../../core/commits.js";
import { lastPathParts, normalisePath } from "../../core/paths.js";
import type { Project } from "../../core/projects.js";
import { Failure } from "../../platform/errors.js";
import { locateRepository } from "../../sources/repository.js";
import type { Db } from "../../store/schema.js";
import { isExcluded } from "../config/exclusion.js";
import { type Commits, loadCommits } from "./commits.js";
import type { History, ListedChat } from "./history.js";

export type Target =
  | { readonly is: "everything" }
  | { readonly is: "projects"; readonly label: string; readonly projects: ReadonlySet<Project> }
  | { readonly is: "chat"; readonly chat: ListedChat }
  /** Only the time that went to these. */
  | { readonly is: "commits"; readonly label: string; readonly commits: Commits };

export const EVERYTHING: Target = { is: "everything" };

const MOST_SUGGESTIONS = 5;

/** Reads a target: a client's or a project's name, a path, a chat's id or its prefix, a commit or a pull request. */
export async function findTarget(db: Db, history: History, typed: string | undefined, cwd: string): Promise<Target> {
  if (typed === undefined || typed === "") return EVERYTHING;
  const projects = projectsOf(history);
  const lower = typed.toLowerCase();
  const exactChat = history.chats.find(({ id }) => id === typed);
  if (exactChat) return { is: "chat", chat: exactChat };

  // A client often has a project of its own name, and an invoice must not stop at that one.
  const client = [...history.config.clients.keys()].find((name) => name.toLowerCase() === lower);
  if (client !== undefined) return clientTarget(history, client);

  for (const matches of [
    projects.filter(({ name }) => name === typed),
    projects.filter(({ name }) => name.toLowerCase() === lower),
    projects.filter(({ name }) => lastPathParts(name).toLowerCase() === lower),
    // A project still answers to the name that an alias has replaced.
    [
      ...new Set(
        [...history.projects].flatMap(([path, one]) => (`/${path.toLowerCase()}`.endsWith(`/${lower}`) ? one : [])),
      ),
    ],
  ]) {
    if (matches.length > 1) throw ambiguous(typed, matches.map(describeProject));
    if (matches[0]) return { is: "projects", label: matches[0].name, projects: new Set(matches) };
  }

  const isPath = /[\\/]|^\.\.?$/.test(typed);
  const meant = isPath && !/^[a-z]:[\\/]/i.test(typed) ? resolve(cwd, typed) : typed;
  if (isPath) {
    const atPath = projectsAt(history, meant);
    const label = atPath.length === 1 ? atPath[0]?.name : typed;
    if (atPath.length > 0) return { is: "projects", label: label ?? typed, projects: new Set(atPath) };
  }

  const chats = history.chats.filter(({ id }) => id.toLowerCase().startsWith(lower));
  if (chats.length > 1) throw ambiguous(typed, chats.map(describeChat));
  if (chats[0]) return { is: "chat", chat: chats[0] };
  const commits = await findCommits(db, history, typed);
  if (commits) return { is: "commits", ...commits };
  if (isExcluded({ project: meant }, history.config))
    throw new Failure(`the config's "exclude" hides "${meant}". \`nem config exclude\` shows it.`);
  throw new Failure(`no project or chat matches "${meant}". ${suggest(meant.toLowerCase(), projects, history)}`);
}

function projectsOf({ chats, projects }: History): Project[] {
  return [...new Set([...chats.map(({ project }) => project), ...projects.values()])];
}

function clientTarget({ clients, config }: History, client: string): Target {
  const projects = new Set([...clients].flatMap(([project, owner]) => (owner === client ? project : [])));
  if (projects.size > 0) return { is: "projects", label: client, projects };
  const settings = config.clients.get(client)?.join(", ") || "nothing";
  throw new Failure(
    `no project belongs to ${client}, for whom the config names ${settings}. \`nem stats --all\` lists every project.`,
  );
}

/** The project that a folder lies in. */
export function findProjectAt(history: History, folder: string): Project | undefined {
  const repository = locateRepository(folder);
  const around = [...history.projects.keys()].filter((path) => `${repository}/`.startsWith(`${path}/`));
  const innermost = around.sort((a, b) => b.length - a.length)[0];
  return innermost === undefined ? undefined : history.projects.get(innermost);
}

/** The project at a folder, else those below it, else the one that it lies in. */
function projectsAt(history: History, folder: string): Project[] {
  const exact = history.projects.get(locateRepository(folder));
  if (exact) return [exact];
  const below = [...history.projects].filter(([path]) => path.startsWith(`${normalisePath(folder)}/`));
  const around = findProjectAt(history, folder);
  return below.length > 0 ? [...new Set(below.map(([, project]) => project))] : around ? [around] : [];
}

function suggest(typed: string, projects: readonly Project[], { chats, clients }: History): string {
  if (chats.length === 0) return "There is no history yet: `nem import` says where nem looks.";
  const wanted = lastPathParts(typed).slice(0, 100);
  const distance = (name: string): number => (name.includes(wanted) ? 0 : leven(wanted, lastPathParts(name)));
  const nearest = [
    ...[...new Set(clients.values()), ...projects.map(({ name }) => name)].map((name) => ({
      name,
      off: distance(name.toLowerCase()),
    })),
    ...chats
      .map(({ id }) => ({ name: id, off: leven(wanted, id.slice(0, wanted.length)) }))
      .filter(({ off }) => wanted.length >= 6 && off <= 1),
  ].sort((a, b) => a.off - b.off);
  const names = nearest.slice(0, 3).map(({ name }) => name);
  return `Nearest: ${names.join(", ")}. \`nem stats --all\` lists every project.`;
}

function ambiguous(typed: string, matches: readonly string[]): Failure {
  const more = matches.length > MOST_SUGGESTIONS ? `, and ${matches.length - MOST_SUGGESTIONS} more` : "";
  return new Failure(`"${typed}" could be ${matches.slice(0, MOST_SUGGESTIONS).join(", or ")}${more}`);
}

function describeProject({ name, path }: Project): string {
  return `${name} (${path})`;
}

function describeChat({ id, project }: ListedChat): string {
  return `${id} (${project.name})`;
}

/** The same target in a history that was loaded later. */
export function retarget(target: Target, history: History): Target {
  if (target.is !== "projects") return target;
  const paths = new Set([...target.projects].map(({ path }) => path));
  return {
    ...target,
    projects: new Set(projectsOf(history).filter(({ path }) => paths.has(path))),
  };
}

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
