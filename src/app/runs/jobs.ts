/** A job is the runs that `nem run --name` gave one name in one project. */

import { existsSync } from "node:fs";
import { groupBy } from "../../core/collections.js";
import type { Project } from "../../core/projects.js";
import { NO_PROJECT } from "../../core/projects.js";
import type { Schedule, WrappedRun } from "../../core/runs/wrapped.js";
import { findSchedule } from "../../core/runs/wrapped.js";
import { Failure } from "../../platform/errors.js";
import { readMachineName } from "../../platform/processes/inspect.js";
import { listWrappedRuns } from "../../store/archive/wrapped-runs.js";
import { isExcluded } from "../config/exclusion.js";
import { ingest } from "../ingest/ingest.js";
import type { History } from "../scope/history.js";
import type { Scope } from "../scope/scope.js";
import { findProjectAt } from "../scope/target.js";

export type Job = {
  readonly name: string;
  readonly project: Project;
  readonly last: WrappedRun;
  /** Undefined if no further run is expected. */
  readonly schedule: Schedule | undefined;
};

/** The wrapped runs that the config does not hide, oldest first. */
export async function listVisibleWrappedRuns({ store, history }: Scope): Promise<WrappedRun[]> {
  return (await listWrappedRuns(store.db)).filter((run) => !isExcluded(run, history.config));
}

/** The project that the command was started in. Its chats may lie in others. */
export function getRunProject(run: WrappedRun, history: History): Project {
  return history.projects.get(run.project ?? "") ?? NO_PROJECT;
}

/** The same for all the runs of one job. */
export function jobKey(run: WrappedRun, history: History): string {
  return JSON.stringify([getRunProject(run, history).name, run.name]);
}

/** `runs` are oldest first. One that starts in the future, by a clock that was wrong, must not put off its job's next run. */
export function listJobs(runs: readonly WrappedRun[], { history, nowMs }: Scope): Job[] {
  const started = runs.filter(({ startedAtMs }) => startedAtMs <= nowMs);
  return [...groupBy(started, (run) => jobKey(run, history)).values()].flatMap((own) => {
    const last = own.at(-1);
    return last?.name
      ? { name: last.name, project: getRunProject(last, history), last, schedule: findSchedule(own) }
      : [];
  });
}

const MOST_NAMES = 10;

/** The error for a name that no run of the target has. */
export function explainUnknownName(name: string, jobs: readonly Job[]): Failure {
  const elsewhere = jobs.filter((job) => job.name === name).map(({ project }) => project.name);
  if (elsewhere.length > 0)
    return new Failure(`no run is named "${name}" there. That job is in: ${elsewhere.join(", ")}`);
  const names = [...new Set(jobs.map((job) => job.name))].slice(-MOST_NAMES);
  return new Failure(`no run is named "${name}". The names are: ${names.join(", ") || "none"}`);
}

/** Stops expecting the jobs of this name in the target, or with no target the one that must be meant. Gives those jobs. */
export async function retireJobs(scope: Scope, name: string): Promise<Job[]> {
  const { target } = scope;
  const jobs = listJobs(await listVisibleWrappedRuns(scope), scope);
  const projects = target.is === "projects" ? target.projects : target.is === "chat" && new Set([target.chat.project]);
  const named = jobs.filter((job) => job.name === name && (!projects || projects.has(job.project)));
  if (named.length === 0) throw explainUnknownName(name, jobs);
  const expected = named.filter(({ schedule }) => schedule);
  const retired = expected.length === 0 ? named : projects ? expected : [chooseJob(name, expected, scope)];
  await ingest(scope.store, { runs: retired.map(({ last }) => ({ ...last, isRetired: true })) });
  return retired;
}

/**
 * Of namesakes in several projects. One whose folder has gone comes before the current folder's, since a person who has
 * moved a project stands in its new place, and means the job in the old one.
 */
function chooseJob(name: string, jobs: readonly Job[], { history, host, nowMs }: Scope): Job {
  const here = findProjectAt(history, host.cwd);
  const preferences = [
    jobs,
    jobs.filter(({ last }) => last.watcher.machine === readMachineName() && !existsSync(last.project ?? "")),
    jobs.filter(({ project }) => project === here),
    jobs.filter(({ schedule }) => schedule && nowMs > schedule.lateAtMs),
  ];
  const [chosen] = preferences.find((candidates) => candidates.length === 1) ?? [];
  if (chosen) return chosen;
  const projects = jobs.map(({ project }) => project.name);
  throw new Failure(
    `"${name}" is a job in ${projects.join(" and in ")}. Say which, as in: nem runs ${projects[0]} --retire ${name}`,
  );
}
