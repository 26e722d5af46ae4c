/** The follower's work, done once by a command that cannot leave it to the background. A hook loads this only then. */

import { isBusy } from "../../store/open.js";
import { loadConfig } from "../config/file.js";
import type { Host } from "../host.js";
import { listTranscriptPlaces } from "../ingest/places.js";
import { listDestinations } from "../notify/destinations.js";
import { notifyOfFailure, sendNotices } from "../notify/notify.js";
import type { Scope } from "../scope/scope.js";
import { clearSetupLeftovers } from "../setup-leftovers.js";
import { composeAgentNote } from "./agent-note.js";
import { logFailure } from "./failure-log.js";
import { Follower, type FollowerOptions, RebuildNeeded } from "./follower.js";
import { findLiveStatus, listLiveChats } from "./live-chats.js";
import { listShownStatuses, makeRound } from "./round.js";
import type { ShownStatus } from "./saved-statuses.js";

/** One round, notices included, for a hook that may leave nothing running. The agent gives a hook only a few seconds. */
export async function runRoundForHook(host: Host, { searches }: { readonly searches: boolean }): Promise<void> {
  clearSetupLeftovers(host);
  const done = await withCurrentScope(host, { isHurried: true, searches }, async (scope) => {
    return { ...(await makeRound(scope, { withWindows: true })), config: scope.store.config };
  }).catch(async (error) => {
    // The rebuild would outlast the hook's time limit, and until somebody runs it no notice can come.
    if (error instanceof RebuildNeeded) await notifyOfFailure(host, "hook", error.message);
    throw error;
  });
  if (!done) return;
  const logged = { ...host, warn: (problem: string) => logFailure(host, "hook", problem) };
  await sendNotices(logged, listDestinations(done.config), done.notices, { pacesRetries: true });
}

/** What `--tell-time` gives the agent with a prompt. The clock is told even if the store cannot be read. */
export async function writeAgentNote(host: Host, chat: string): Promise<string> {
  const config = loadConfig(host.dataFolder, host.home);
  const status = await withCurrentScope(host, { isHurried: true, searches: false }, (scope) =>
    findLiveStatus(scope, chat),
  ).catch((error) => void logFailure(host, "hook", error));
  return composeAgentNote(config, status ?? null, host.now());
}

/** The statuses for the status line of one chat. Undefined if another program holds the store. */
export function workOutStatuses(host: Host, chat: string, transcript?: string): Promise<ShownStatus[] | undefined> {
  const also = transcript ? listTranscriptPlaces(transcript) : [];
  return withCurrentScope(host, { searches: false, also }, async (scope) =>
    listShownStatuses(await listLiveChats(scope, { including: chat }), scope.nowMs),
  );
}

type CatchUp = Pick<FollowerOptions, "isHurried"> & NonNullable<Parameters<Follower["catchUp"]>[0]>;

/** Undefined if another program holds the store. The spool then keeps the reports for the next caller. */
export async function withCurrentScope<T>(
  host: Host,
  { isHurried, ...reach }: CatchUp,
  work: (scope: Scope) => Promise<T>,
): Promise<T | undefined> {
  const follower = new Follower(host, { isHurried });
  try {
    await follower.catchUp(reach);
    return await work({ ...follower.scope, nowMs: host.now() });
  } catch (error) {
    if (isBusy(error)) return undefined;
    throw error;
  } finally {
    await follower.close();
  }
}
