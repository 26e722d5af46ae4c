/** A job is the runs that `nem run --name` gave one name in one project. */

import { existsSync } from "node:fs";
import { groupBy } from "../../core/collections.js";
import { quoteForShell } from "../../core/printable.js";
import { NO_PROJECT, type Project } from "../../core/projects.js";
import { findSchedule, type Schedule, type WrappedRun } from "../../core/runs/wrapped.js";
import { Failure } from "../../platform/errors.js";
import { readMachineName } from "../../platform/processes/inspect.js";
import { ingest } from "../ingest/ingest.js";
import type { History } from "../scope/history.js";
import type { Scope } from "../scope/scope.js";
import { findProjectAt } from "../scope/target.js";
import { listVisibleWrappedRuns } from "./wrappers.js";

export type Job = {
  readonly name: string;
  readonly project: Project;
  /** The latest run that this store recorded itself, or else the latest that was merged into it. */
  readonly last: WrappedRun;
  /** Undefined if no further run is expected. */
  readonly schedule: Schedule | undefined;
  readonly isOverdue: boolean;
};

/** The project that the command was started in. The run's chats may lie in other projects. */
export function getRunProject(run: WrappedRun, history: History): Project {
  return history.projects.get(run.project ?? "") ?? NO_PROJECT;
}

/** A key that all the runs of one job share. */
export function jobKey(run: WrappedRun, history: History): string {
  return JSON.stringify([getRunProject(run, history).name, run.name]);
}

/** Groups the named runs into jobs. `runs` must be oldest first. */
export function listJobs(runs: readonly WrappedRun[], { history, nowMs }: Scope): Job[] {
  // A wrong clock can date a run in the future. Such a run is ignored, so that it cannot postpone its job's next due
  // time.
  const started = runs.filter(({ startedAtMs }) => startedAtMs <= nowMs);
  const jobs: Job[] = [];
  for (const jobRuns of groupBy(started, (run) => jobKey(run, history)).values()) {
    // Runs copied from another store do not count for the schedule, since this store never hears of the later ones.
    const ownRuns = jobRuns.filter(({ isCopy }) => !isCopy);
    const last = ownRuns.at(-1) ?? jobRuns.at(-1);
    if (!last?.name) continue;
    const schedule = findSchedule(ownRuns);
    const isOverdue = schedule !== undefined && nowMs > schedule.lateAtMs;
    jobs.push({ name: last.name, project: getRunProject(last, history), last, schedule, isOverdue });
  }
  return jobs;
}

const MOST_NAMES_LISTED = 10;

/** The error for a name that no run of the target has. */
export function explainUnknownName(name: string, jobs: readonly Job[]): Failure {
  const otherProjects = jobs.filter((job) => job.name === name).map(({ project }) => project.name);
  if (otherProjects.length > 0) {
    return new Failure(`no run is named "${name}" there. That job is in: ${otherProjects.join(", ")}`);
  }
  const names = [...new Set(jobs.map((job) => job.name))].slice(-MOST_NAMES_LISTED);
  return new Failure(`no run is named "${name}". The names are: ${names.join(", ") || "none"}`);
}

/** Stops expecting further runs of the jobs with this name, and returns those jobs. */
export async function retireJobs(scope: Scope, name: string): Promise<Job[]> {
  const jobs = await chooseJobsToRetire(scope, name);
  await ingest(scope.store, { runs: jobs.map(({ last }) => ({ ...last, isRetired: true })) });
  return jobs;
}

/**
 * With a target, the jobs of this name in the target's projects. With no target, the one that the user most likely
 * means. Jobs with no schedule are returned only if none of that name has one.
 */
async function chooseJobsToRetire(scope: Scope, name: string): Promise<Job[]> {
  const jobs = listJobs(await listVisibleWrappedRuns(scope), scope);
  const projects = getTargetProjects(scope);
  const named = jobs.filter((job) => job.name === name && (!projects || projects.has(job.project)));
  if (named.length === 0) throw explainUnknownName(name, jobs);
  const scheduled = named.filter(({ schedule }) => schedule);
  if (scheduled.length === 0) return named;
  return projects ? scheduled : [chooseAmongNamesakes(name, scheduled, scope)];
}

function getTargetProjects({ target }: Scope): ReadonlySet<Project> | undefined {
  if (target.is === "projects") return target.projects;
  return target.is === "chat" ? new Set([target.chat.project]) : undefined;
}

/**
 * Chooses among jobs of one name in several projects. A job whose folder no longer exists is preferred to the current
 * folder's job: someone who has moved a project runs this command in the new folder, and means the job in the old one.
 */
function chooseAmongNamesakes(name: string, jobs: readonly Job[], { history, host }: Scope): Job {
  const currentProject = findProjectAt(history, host.cwd);
  const withFolderGone = jobs.filter(
    ({ last }) => last.watcher.machine === readMachineName() && !existsSync(last.project ?? ""),
  );
  const inCurrentProject = jobs.filter(({ project }) => project === currentProject);
  const overdue = jobs.filter(({ isOverdue }) => isOverdue);
  const chosen = [jobs, withFolderGone, inCurrentProject, overdue].find((candidates) => candidates.length === 1)?.[0];
  if (chosen) return chosen;

  const projects = jobs.map(({ project }) => project.name);
  const example = ["nem", "runs", ...projects.slice(0, 1), "--retire", name].map(quoteForShell).join(" ");
  throw new Failure(`"${name}" is a job in ${projects.join(" and in ")}. Say which, as in: ${example}`);
}
