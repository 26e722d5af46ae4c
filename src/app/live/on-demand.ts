/**
 * The follower's work, done once by a command that has no background follower to rely on. This file is bundled
 * separately, so that a hook or the status line loads it only in that case.
 */

import { isBusy } from "../../store/open.js";
import { loadConfig } from "../config/file.js";
import type { Host } from "../host.js";
import { listTranscriptPlaces } from "../ingest/places.js";
import { listDestinations } from "../notify/destinations.js";
import { notifyOfFailure, sendNotices } from "../notify/notify.js";
import type { Scope } from "../scope/scope.js";
import { clearSetupLeftovers } from "../setup-leftovers.js";
import { composeAgentNote } from "./agent-note.js";
import type { LiveStatus } from "./chat-status.js";
import { logFailure } from "./failure-log.js";
import type { CatchUpOptions } from "./follower.js";
import { Follower, type FollowerOptions, RebuildNeeded } from "./follower.js";
import { findLiveStatus, listLiveChats } from "./live-chats.js";
import { listShownStatuses, makeRound } from "./round.js";
import type { ShownStatus } from "./saved-statuses.js";

/**
 * Makes one round and sends its notices, for a hook that is not allowed to leave a follower running. Large imports and
 * rebuilds are skipped, since the agent gives a hook only a few seconds.
 */
export async function runRoundForHook(host: Host, { searches }: { readonly searches: boolean }): Promise<void> {
  clearSetupLeftovers(host);
  const round = await withCurrentScope(host, { isHurried: true, searches }, async (scope) => {
    return { ...(await makeRound(scope, { withWindows: true })), config: scope.store.config };
  }).catch(async (error) => {
    // The rebuild would exceed the hook's time limit. The user is notified, since no other notice can be sent until the
    // store is rebuilt.
    if (error instanceof RebuildNeeded) await notifyOfFailure(host, "hook", error.message);
    throw error;
  });
  if (!round) return;
  const loggingHost = { ...host, warn: (problem: string) => logFailure(host, "hook", problem) };
  await sendNotices(loggingHost, listDestinations(round.config), round.notices, { pacesRetries: true });
}

/** The note that `--tell-time` gives the agent with a prompt. */
export async function writeAgentNote(host: Host, chat: string): Promise<string> {
  const config = loadConfig(host.dataFolder, host.home);
  let status: LiveStatus | null | undefined;
  try {
    status = await withCurrentScope(host, { isHurried: true, searches: false }, (scope) => findLiveStatus(scope, chat));
  } catch (error) {
    // The agent can be told the time of day even if the store cannot be read.
    logFailure(host, "hook", error);
  }
  return composeAgentNote(config, status ?? null, host.now());
}

/** The statuses for the status line of one chat. Undefined if another program has the store locked. */
export function workOutStatuses(host: Host, chat: string, transcript?: string): Promise<ShownStatus[] | undefined> {
  const also = transcript ? listTranscriptPlaces(transcript) : [];
  return withCurrentScope(host, { searches: false, also }, async (scope) =>
    listShownStatuses(await listLiveChats(scope, { including: chat }), scope.nowMs),
  );
}

type CurrentScopeOptions = Pick<FollowerOptions, "isHurried"> & CatchUpOptions;

/**
 * Catches up once, and does some work in the resulting scope. The result is undefined if another program has the store
 * locked; the spool then keeps its reports for the next caller.
 */
export async function withCurrentScope<T>(
  host: Host,
  { isHurried, ...catchUpOptions }: CurrentScopeOptions,
  work: (scope: Scope) => Promise<T>,
): Promise<T | undefined> {
  const follower = new Follower(host, { isHurried });
  try {
    await follower.catchUp(catchUpOptions);
    return await work({ ...follower.scope, nowMs: host.now() });
  } catch (error) {
    if (isBusy(error)) return undefined;
    throw error;
  } finally {
    await follower.close();
  }
}
