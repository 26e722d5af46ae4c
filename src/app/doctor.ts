import { existsSync, statSync } from "node:fs";
import { sep } from "node:path";
import { text } from "../core/fields.js";
import { count } from "../core/format.js";
import { sum } from "../core/quantiles.js";
import { iso } from "../core/units.js";
import type { Environment } from "../platform/environment.js";
import { Failure } from "../platform/errors.js";
import { readText } from "../platform/file-changes.js";
import { defaultPlaces, type Problem } from "../platform/find-files.js";
import { JsonFile } from "../platform/json-file.js";
import { CEILING_VARIABLE } from "../sources/claude-code/ceiling.js";
import { ceilingMsOf, ceilingSetIn, settingsPaths, userSettingsPath } from "../sources/claude-code/wait-ceiling.js";
import { codexHooksPath } from "../sources/codex/setup.js";
import { AGENTS, SOURCES } from "../sources/index.js";
import { ownHooks } from "../sources/setup/hook-settings.js";
import { programsIn } from "../sources/setup/launcher.js";
import { listFiles, rememberedFolders } from "../store/files.js";
import { checkIntegrity, storePath } from "../store/open.js";
import { chatFacts } from "../store/queries.js";
import { configPath } from "./config-file.js";
import { sync } from "./ingest/sync.js";
import { failureLogPath, loggedFailures } from "./live/failure-log.js";
import { scopeOf } from "./scope/open-scope.js";
import { SYNC_OPTION } from "./scope/options.js";
import { answerOf } from "./scope/report.js";
import type { Scope } from "./scope/scope.js";
import { idsOf } from "./scope/scope.js";
import { type Ceiling, ceilingOf } from "./stalls.js";
import { withStore } from "./store.js";
import { defineUseCase } from "./use-case.js";

export type Doctor = {
  readonly store: { readonly path: string; readonly bytes: number; readonly chats: number };
  readonly config: { readonly path: string; readonly exists: boolean };
  readonly sources: readonly SourceHealth[];
  readonly folders: readonly PlaceHealth[];
  readonly hooks: readonly HookHealth[];
  readonly hook_log: { readonly path: string; readonly lines: readonly string[] };
  /** Files that were not read, or not read whole. */
  readonly problems: readonly Problem[];
  readonly ceiling: Ceiling;
  readonly warnings: readonly string[];
};

export type PlaceHealth = { readonly path: string; readonly exists: boolean; readonly files: number };

export type SourceHealth = {
  readonly source: string;
  readonly places: readonly PlaceHealth[];
  readonly files: number;
  readonly chats: number;
  readonly last: string | null;
};

export type HookHealth = { readonly source: string; readonly installed: boolean; readonly last_fired: string | null };

export const doctorReport = defineUseCase({
  name: "doctor",
  summary: "What was found where, and what is wrong",
  options: SYNC_OPTION,
  run: (host, values) =>
    withStore(host, async (store) => {
      // The report lists the problems itself.
      const imported = values.sync === false ? null : await sync(store, { ...host, warn: () => undefined });
      const scope = await scopeOf(store, host, {});
      return answerOf(scope, await doctor(scope, imported?.problems ?? []));
    }),
});

type ChatFacts = Awaited<ReturnType<typeof chatFacts>>;

/** `unreadable` is what the import just before could not open. The store notes nothing of such files. */
async function doctor(
  { store: { db, dataFolder }, history: { chats }, host: environment }: Scope,
  unreadable: readonly Problem[],
): Promise<Doctor> {
  await checkIntegrity(db);
  const [files, facts] = [await listFiles(db), await chatFacts(db, idsOf(chats))];
  const placeAt = (path: string): PlaceHealth => ({
    path,
    exists: existsSync(path),
    files: files.filter((file) => file.source && `${file.path}${sep}`.startsWith(path + sep)).length,
  });
  const sourceOf = (source: string): SourceHealth => {
    const own = chats.filter((chat) => chat.source === source);
    const readers = SOURCES.filter(({ name, agent = name }) => agent === source).map(({ name }) => name);
    return {
      source,
      places: defaultPlaces(environment)
        .filter((place) => place.source === source)
        .map(({ path }) => placeAt(path)),
      files: files.filter((file) => readers.includes(file.source ?? "")).length,
      chats: own.length,
      last: latest(own.map(({ seen_ms }) => seen_ms)),
    };
  };
  const stored = files.flatMap(({ path, problem, skipped_lines }) => {
    const told = problem ?? (skipped_lines > 0 && `skipped ${count(skipped_lines, "bad line")}`);
    return told && existsSync(path) ? { path, problem: told } : [];
  });
  const warnings = ceilingWarnings(facts, environment);
  const hooks = Object.entries({
    "claude-code": userSettingsPath(environment),
    codex: codexHooksPath(environment),
  }).map(([source, path]) => hookHealth(source, path, facts, warnings));
  const store = storePath(dataFolder);
  const bytes = sum([store, `${store}-wal`].map((path) => statSync(path, { throwIfNoEntry: false })?.size ?? 0));
  return {
    store: { path: store, bytes, chats: chats.length },
    config: { path: configPath(dataFolder), exists: existsSync(configPath(dataFolder)) },
    sources: AGENTS.map(sourceOf),
    folders: (await rememberedFolders(db)).map(({ path }) => placeAt(path)),
    hooks,
    hook_log: { path: failureLogPath(dataFolder), lines: loggedFailures(dataFolder) },
    problems: [...new Map([...unreadable, ...stored].map((problem) => [problem.path, problem])).values()],
    ceiling: ceilingOf(facts.filter(({ source }) => source === "claude-code")),
    warnings,
  };
}

function latest(timesMs: readonly (number | null)[]): string | null {
  return iso(timesMs.reduce((a: number, b) => Math.max(a, b ?? 0), 0) || null);
}

function hookHealth(source: string, path: string, facts: ChatFacts, warnings: string[]): HookHealth {
  const last_fired = latest(facts.filter((chat) => chat.source === source).map(({ hooked_ms }) => hooked_ms));
  let commands: string[] = [];
  try {
    const file = new JsonFile(readText(path)?.trim() || "{}");
    commands = ownHooks(file).map((place) => text(file.get([...place, "command"])));
  } catch (error) {
    warnings.push(`${path}: ${error instanceof Failure ? error.message : "it cannot be read"}.`);
  }
  const gone = commands.flatMap(programsIn).find((program) => !existsSync(program));
  if (gone) warnings.push(`The ${source} hooks run ${gone}, which is gone. Run \`nem setup\` again.`);
  else if (source === "codex" && commands.length > 0 && !last_fired) {
    warnings.push("The codex hooks have never fired. Codex skips them until you start it and trust them.");
  }
  return { source, installed: commands.length > 0, last_fired };
}

function ceilingWarnings(facts: ChatFacts, environment: Environment): string[] {
  const isLifted = (project: string | null): boolean => {
    const set = ceilingSetIn(project ? settingsPaths(project, environment) : [userSettingsPath(environment)]);
    return ceilingMsOf(set?.value ?? environment.variables[CEILING_VARIABLE]) === 0;
  };
  const headless = facts.filter((chat) => chat.headless && chat.source === "claude-code");
  const open = new Set([...new Set(headless.map(({ project }) => project))].filter((project) => !isLifted(project)));
  const exposed = headless.filter(({ project }) => open.has(project)).length;
  if (exposed === 0) return [];
  return [
    `You have ${count(exposed, "headless Claude Code chat")}, and no setting lifts the wait ceiling (${CEILING_VARIABLE}), ` +
      "so background work can be killed. `nem setup --wait-ceiling 0` lifts it everywhere, and `nem audit` checks your scripts.",
  ];
}
