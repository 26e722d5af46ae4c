import { groupBy } from "./collections.js";
import { comparablePath, isHomeOrAbove, isWithin, lastPathParts, normalisePath } from "./paths.js";

export type Project = {
  /** The last segment of its path, with more where two repositories share one. */
  readonly name: string;
  readonly path: string | null;
};

export const NO_PROJECT: Project = { name: "(no project)", path: null };

/** Whether a setting that gives a name or a path means this repository. A path covers what is below it. */
export function settingMatchesPath(setting: string, path: string): boolean {
  return isWithin(comparablePath(path), comparablePath(setting)) || path.endsWith(`/${normalisePath(setting)}`);
}

export function findProjectAlias(path: string, aliases: ReadonlyMap<string, string>): string | undefined {
  for (const [setting, name] of aliases) if (settingMatchesPath(setting, path)) return name;
  return undefined;
}

/** The project of each location, by its key. Locations of one project share one object. */
export function nameProjects(all: readonly Location[], aliases: ReadonlyMap<string, string>): Map<string, Project> {
  const locations = new Map(
    all.flatMap((location) => (location.project === null ? [] : [[locationKey(location), location]])),
  );
  const repositories = identifyRepositories(locations);
  const names = new Map(
    [...groupBy(new Set(repositories.values()), (path) => lastPathParts(path)).values()].flatMap((namesakes) => [
      ...shortestNames(namesakes),
    ]),
  );
  const byName = new Map<string, Project>();
  return new Map(
    [...repositories].map(([key, path]) => {
      const name =
        findProjectAlias(locations.get(key)?.project ?? path, aliases) ??
        findProjectAlias(path, aliases) ??
        names.get(path) ??
        path;
      const project = byName.get(name) ?? { name, path };
      byName.set(name, project);
      return [key, project];
    }),
  );
}

/** For each path, the fewest last segments that no other ends in. One with no such ending is left out. */
function shortestNames(paths: readonly string[]): Map<string, string> {
  const names = new Map<string, string>();
  for (let depth = 1, left = paths; left.length > 0; depth++) {
    const groups = groupBy(left, (path) => lastPathParts(path, depth));
    const isLonger = (path: string): boolean => path.split("/").length > depth;
    for (const [name, [path = "", other]] of groups) if (other === undefined && isLonger(path)) names.set(path, name);
    left = left.filter((path) => !names.has(path) && isLonger(path));
  }
  return names;
}

/** Each client, with the names and paths of its projects. */
export type Clients = ReadonlyMap<string, readonly string[]>;

/** A project's own name outranks a folder that it lies in, and an inner folder an outer one. */
export function findProjectClient(
  project: Project,
  repositories: readonly string[],
  clients: Clients,
): string | undefined {
  let best: { client?: string; rank: number } = { rank: 0 };
  for (const [client, settings] of clients) {
    for (const setting of settings) {
      const rank = rankProjectSetting(setting, project, repositories);
      if (rank > best.rank) best = { client, rank };
    }
  }
  return best.client;
}

/** 0 if the setting does not mean the project. */
export function rankProjectSetting(setting: string, project: Project, repositories: readonly string[]): number {
  if (setting.toLowerCase() === project.name.toLowerCase()) return Infinity;
  return repositories.some((path) => settingMatchesPath(setting, path)) ? comparablePath(setting).length : 0;
}

/** Tells which locations are one repository: by their remotes, by the spellings of a path, and last by name. */

type Entry = { readonly key: string; readonly path: string; readonly remote: number | null };

/** One path for each repository, by the keys of its locations, in the order of those paths. */
export function identifyRepositories(locations: ReadonlyMap<string, Location>): Map<string, string> {
  const known = collectKnownRepositories(locations.values());
  const entries = [...locations]
    .map(
      ([key, location]): Entry => ({ key, path: resolveRepository(location, known), remote: location.remote ?? null }),
    )
    .sort((a, b) => a.path.length - b.path.length || (a.path < b.path ? -1 : 1));
  const byKind = groupBy(entries, ({ path }) => isPlaceless(path));

  const repositories = new Map<string, string>();
  const byRemote = new Map<number, string>();
  const remotesOf = new Map<string, Set<number>>();
  for (const spellings of groupBy(byKind.get(false) ?? [], ({ path }) => comparablePath(path)).values()) {
    const remotes = new Set(spellings.flatMap(({ remote }) => remote ?? []));
    // A folder that has held several repositories, such as a container's /workspace, joins none of them.
    const [remote] = remotes.size === 1 ? remotes : [];
    const path = (remote !== undefined && byRemote.get(remote)) || (spellings[0]?.path ?? "");
    if (remote !== undefined) byRemote.set(remote, path);
    remotesOf.set(path, remotes);
    for (const { key } of spellings) repositories.set(key, path);
  }

  const namesakes = groupBy(remotesOf.keys(), nameOf);
  const homeless = new Map<string, string>();
  for (const { key, path, remote } of byKind.get(true) ?? []) {
    const mayBeSame = (other: string): boolean =>
      remote === null || !remotesOf.get(other)?.size || Boolean(remotesOf.get(other)?.has(remote));
    const [only, another] = namesakes.get(nameOf(path))?.filter(mayBeSame) ?? [];
    const repository =
      (remote !== null && byRemote.get(remote)) ||
      (another === undefined && only) ||
      homeless.get(nameOf(path)) ||
      path;
    if (repository === path) homeless.set(nameOf(path), path);
    if (remote !== null && !byRemote.has(remote)) byRemote.set(remote, repository);
    repositories.set(key, repository);
  }
  return new Map([...repositories].sort(([, a], [, b]) => (a < b ? -1 : 1)));
}

/** The repositories that these locations place, by which the worktrees of a pool are told. */
export function collectKnownRepositories(locations: Iterable<Location>): KnownRepositories {
  const paths = new Set<string>();
  const names = new Set<string>();
  for (const location of locations) {
    if (location.project === null || isPlaceless(location.project)) continue;
    paths.add(comparablePath(location.project));
    // A guess such as `api` for `api-worktrees/fix` holds for the rest of its pool, but lends its name to no other.
    if (!pooledFolder(location)) names.add(nameOf(location.project));
  }
  return { hasPath: (path) => paths.has(comparablePath(path)), hasName: (name) => names.has(nameOf(name)) };
}

function nameOf(path: string): string {
  return lastPathParts(path).toLowerCase();
}

/** What was recorded of where a chat ran. */
export type Location = {
  /** The repository's path, as far as git or the path showed it then. */
  readonly project: string | null;
  readonly cwd?: string | null;
  /** The key of the repository's remote. */
  readonly remote?: number | null;
};

/** The folder of a worktree in a pool, where git did not say whose it is. */
export function pooledFolder({ project, cwd }: Location): string | undefined {
  if (!project || !cwd?.includes("work")) return undefined;
  const folder = normalisePath(cwd);
  return isInPool(folder) && (isPlaceless(project) || project === guessRepository(folder)) ? folder : undefined;
}

/** The same for locations that must have the same project. */
export function locationKey(location: Location): string {
  return `${pooledFolder(location) ?? location.project}\n${location.remote ?? ""}`;
}

/** The repository of a location that has one, given those that are known. */
export function resolveRepository(location: Location, known: KnownRepositories): string {
  const folder = pooledFolder(location);
  return folder ? repositoryAmong(folder, known) : (location.project ?? "");
}

/** How much a location says. A folder that git has placed in a repository says more than a guess from its path. */
function weightOf({ project, cwd, remote }: Location): number {
  if (project === null) return 0;
  return 1 + (isProjectGuessed({ project, cwd }) ? 0 : 2) + (remote ? 1 : 0);
}

/** Whether the project is no more than what the folder's path suggests, now or to an earlier release. */
export function isProjectGuessed({ project, cwd }: Location): boolean {
  if (project === null || isPlaceless(project)) return true;
  return typeof cwd === "string" && [normalisePath(cwd), guessRepository(normalisePath(cwd))].includes(project);
}

/** Orders two accounts of where one chat ran, the better first. Equals are ordered by their text, so that every store agrees. */
export function compareLocations(a: Location, b: Location): number {
  const text = ({ project, cwd, remote }: Location): string => `${project}\n${cwd}\n${remote}`;
  return weightOf(b) - weightOf(a) || Number(text(a) > text(b)) - Number(text(a) < text(b));
}

/** What the path of a worktree says of its repository, once the folder has gone. Paths have forward slashes. */

/** `api/.claude/worktrees/fix`, and `api.worktrees/fix`. */
const INSIDE_OR_BESIDE = /^(.+?)(?:\/(?:\.claude\/worktrees|\.conductor|\.git\/worktrees)|\/?\.worktrees)\/./;

/** A folder in which a tool keeps the worktrees of many repositories, and what lies below it. */
const POOL = /^(.+?\/(?:(?:[^/]+-)?worktrees|conductor\/workspaces))\/(.+)/;

/** `api-worktrees` may be the pool of one repository, unless it is named for a well-known tool. */
const NAMED_FOR_REPOSITORY = /^(.*\/(?!(?:copilot|git|agent|claude|codex|cursor)-worktrees$)[^/]+)-worktrees$/;

/** A worktree is often named for its branch, as in `feature/login`. No repository has such a name. */
const BRANCH_PREFIX = /^(?:feat|features?|fix|bug|bugfix|hotfix|chore|refactor|release|wip)$/i;

/** The repository that this path alone suggests. Where it gives only a name, that is put after the pool. */
export function guessRepository(path: string): string {
  const [, owner] = INSIDE_OR_BESIDE.exec(path) ?? [];
  const [, pool, below = ""] = POOL.exec(path) ?? [];
  if (owner !== undefined || pool === undefined) return owner ?? path;

  // `SOMETHING-worktrees/NAME` is a worktree of SOMETHING, but a tool of that name files them as `REPOSITORY/NAME`.
  const segments = below.split("/");
  const isOfOneRepository = segments.length === 1 || BRANCH_PREFIX.test(segments[0] ?? "");
  const namesake = isOfOneRepository ? findPoolNamesake(path) : undefined;
  return namesake ?? `${pool}/${likelyName(pool, segments)}`;
}

/** For a path in `…/api-worktrees`, the folder `…/api`. */
export function findPoolNamesake(path: string): string | undefined {
  const [, pool = ""] = POOL.exec(path) ?? [];
  return NAMED_FOR_REPOSITORY.exec(pool)?.[1];
}

/** Tools file a worktree as `NAME/…`, `HOST/OWNER/NAME/…` or `TASK-ID/NAME`. */
function likelyName(pool: string, [first = "", second, third]: readonly string[]): string {
  if (/^[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|io)$/.test(first) && third) return third;
  const isTaskId =
    /^(?=[a-f]*\d)[\da-f]{4,}(?:-|$)/.test(first) || /\/(?:\.codex|vibe-kanban[^/]*)\/worktrees$/.test(pool);
  return isTaskId && second ? second : first;
}

/** Such a guess, or a table's `project`, gives a repository's name but not its place. */
export function isPlaceless(project: string): boolean {
  return !project.includes("/") || POOL.exec(project)?.[2]?.includes("/") === false;
}

export function isInPool(path: string): boolean {
  return POOL.test(path) && !INSIDE_OR_BESIDE.test(path);
}

/** The repositories that other chats are known to have run in. */
export type KnownRepositories = { hasPath(path: string): boolean; hasName(name: string): boolean };

/** A better guess for a worktree in a pool: the known repository that holds the pool, or that the path names. */
export function repositoryAmong(path: string, known: KnownRepositories): string {
  const [, pool = "", below = ""] = POOL.exec(path) ?? [];
  const holder = pool.replace(/\/\.[^/]+\/.*|[/-]worktrees$/, "");
  if (!isHomeOrAbove(holder) && known.hasPath(holder)) return holder;

  const guess = guessRepository(path);
  const segments = below.split("/");
  const namesake = findPoolNamesake(path);
  const names =
    namesake === undefined
      ? [lastPathParts(guess), ...segments.slice(0, 3)]
      : [...segments.slice(0, -1).slice(0, 1), ...(isPlaceless(guess) ? [lastPathParts(namesake)] : [])];
  const name = names.find(known.hasName);
  if (name !== undefined) return `${pool}/${name}`;
  return namesake !== undefined && known.hasPath(namesake) ? namesake : guess;
}
