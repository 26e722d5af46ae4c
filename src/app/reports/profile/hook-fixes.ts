/** Finds which of an event's hooks is the slow one, and the settings file that defines it. */

import { groupBy } from "../../../core/collections.js";
import { computeQuantiles } from "../../../core/statistics.js";
import { findSource } from "../../../sources/index.js";
import { nameHook } from "../../../sources/remedies/hook-names.js";
import type { ProjectSettings, RecordedHook } from "../../../sources/remedies/remedies.js";
import type { TimedStep } from "../../../store/queries/details.js";
import { getProjectByName } from "../../scope/history.js";
import type { Scope } from "../../scope/scope.js";
import type { Remedy } from "../../wording.js";
import { rankChats, rankGroups, readAgentSettings, sampleTranscripts } from "./samples.js";

/** A hook's record may be dated this much later than the end of the time that was counted for it. */
const RECORDING_MS = 1000;

/** `steps` are the event's timed runs, the longest first. */
export async function findHookRemedy(scope: Scope, event: string, steps: readonly TimedStep[]): Promise<Remedy> {
  const chats = rankChats(steps, ({ lengthMs }) => lengthMs ?? 0);
  const source = findSource(steps[0]?.source ?? "");
  const remedies = (await source?.remedies?.())?.default;
  if (!remedies) return { type: "unnamed-hook", hasTranscripts: true, files: [] };
  const readSettings = (project = ""): ProjectSettings =>
    readAgentSettings(scope, remedies, getProjectByName(scope.history, project).path ?? scope.host.home);

  const sample = await sampleTranscripts(scope.store.db, remedies, "hooks", chats);
  const stepsByChat = groupBy(steps, ({ chat }) => chat);
  const runs: (RecordedHook & { readonly project: string })[] = [];
  for (const [chat, { hooks }] of sample) {
    for (const hook of hooks.filter((run) => run.event === event)) {
      // A transcript also has the runs outside the report's range and projects.
      const step = stepsByChat.get(chat)?.find((one) => isDuring(hook, one));
      if (step) runs.push({ ...hook, project: step.project });
    }
  }

  const [, slowest] = rankGroups(runs, ({ command }) => command, getLengthMs)[0] ?? [];
  if (!slowest) {
    const defined = readSettings(steps[0]?.project).listHooks(event);
    const files = [...new Set(defined.map(({ file }) => file))];
    return { type: "unnamed-hook", hasTranscripts: sample.size > 0, files };
  }
  const [{ command, project }] = slowest;
  const settings = readSettings(project);
  const defined = settings.listHooks(event).find((hook) => hook.command === command);
  const name = nameHook(command);
  if (defined?.isInBackground) return { type: "hook-in-background", name };
  return {
    type: "hook",
    name,
    typicalMs: computeQuantiles(slowest.map(getLengthMs))?.p50Ms ?? 0,
    file: defined?.file ?? null,
    text: settings.moveHookToBackground(event) ?? null,
  };
}

function isDuring({ atMs }: RecordedHook, step: TimedStep): boolean {
  // The step of a hook that ran before its turn is dated at the turn's start, and so after the hook.
  return Math.abs(atMs - step.atMs) <= (step.lengthMs ?? 0) + RECORDING_MS;
}

function getLengthMs({ lengthMs }: RecordedHook): number {
  return lengthMs;
}
