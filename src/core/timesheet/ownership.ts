/** Gives every counted instant to one chat: of those that count then, the one in which the person acted last. */

import type { CauseSegment } from "../causes/causes.js";
import type { Chat } from "../chat.js";
import { groupBy } from "../collections.js";
import { isOpener } from "../events.js";
import { sortAscending } from "../statistics.js";
import { MINUTE_MS } from "../time/durations.js";
import type { TimeRange } from "../time/range.js";
import type { Turn } from "../turns/turn.js";

export type Contender = {
  readonly intervals: readonly TimeRange[];
  /** In order. */
  readonly actionsMs: readonly number[];
  readonly isHeadless: boolean;
};

/** Some of one of its owner's intervals. */
export type Owned<Owner> = TimeRange & {
  readonly owner: Owner;
  readonly isAttended: boolean;
};

/** How near to an action in its own chat an instant must be, to be attended. */
export type Attention = { readonly beforeMs: number; readonly afterMs: number };

/** In time order. Between equals the earlier in the list wins, so the answer does not depend on which others are listed. */
export function assignOwnership<Owner extends Contender>(
  contenders: readonly Owner[],
  attention: Attention,
): Owned<Owner>[] {
  const claims = contenders.flatMap((owner, place) => claimsOf(owner, place, attention));
  const starting = groupBy(claims, ({ startMs }) => startMs);
  const edgesMs = sortAscending([...new Set(claims.flatMap(({ startMs, endMs }) => [startMs, endMs]))]);
  const owned: Owned<Owner>[] = [];
  let open: Claim<Owner>[] = [];
  for (const [index, startMs] of edgesMs.entries()) {
    open = [...open.filter(({ endMs }) => endMs > startMs), ...(starting.get(startMs) ?? [])];
    const [best] = open.sort((a, b) => b.rank - a.rank || a.place - b.place);
    if (!best) continue;
    const { owner, isAttended } = best;
    owned.push({ startMs, endMs: edgesMs[index + 1] ?? startMs, owner, isAttended });
  }
  return owned;
}

type Claim<Owner> = Owned<Owner> & { readonly rank: number; readonly place: number };

/** The rank of a chat in which nobody has acted yet. After that, its rank is the time of the last action. */
const [HEADLESS, UNTOUCHED] = [-2, -1];

/** A chat's intervals, cut wherever its rank or its being attended changes. */
function claimsOf<Owner extends Contender>(
  owner: Owner,
  place: number,
  { beforeMs, afterMs }: Attention,
): Claim<Owner>[] {
  const claims = [];
  let acted = 0;
  for (const interval of owner.intervals) {
    for (let { startMs } = interval; startMs < interval.endMs; ) {
      while ((owner.actionsMs[acted] ?? Infinity) <= startMs) acted++;
      const [lastMs, nextMs = Infinity] = [owner.actionsMs[acted - 1], owner.actionsMs[acted]];
      const [idleAtMs, backAtMs] = [(lastMs ?? -Infinity) + afterMs, nextMs - beforeMs];
      const endMs = Math.min(interval.endMs, ...[idleAtMs, backAtMs, nextMs].filter((atMs) => atMs > startMs));
      const rank = lastMs ?? (owner.isHeadless ? HEADLESS : UNTOUCHED);
      claims.push({
        startMs,
        endMs,
        owner,
        rank,
        place,
        isAttended: startMs < idleAtMs || startMs >= backAtMs,
      });
      startMs = endMs;
    }
  }
  return claims;
}

/** A shorter wait that no record shows could be a slow hook, and would bill a night's work as attended. */
const SHORTEST_INFERRED_APPROVAL_MS = MINUTE_MS;

/** When the person typed a prompt, answered, approved or interrupted, in order. A headless run has no actions. */
export function listActionTimes(
  chat: Chat,
  turns: readonly { turn: Turn; segments: readonly CauseSegment[] }[],
): number[] {
  const timesMs: number[] = [];
  let isWatched = true;
  for (const event of chat.main) {
    if (isOpener(event)) isWatched = !event.headless && !event.unattended;
    const isTyped = event.kind === "prompt" || event.kind === "answer" || ("typed" in event && event.typed);
    const isTimer = event.stated?.turn?.trigger === "automatic";
    if (isWatched && !isTimer && event.atMs > 0 && (isTyped || event.kind === "interrupt")) timesMs.push(event.atMs);
  }
  for (const { turn, segments } of turns) {
    if (turn.opener.headless) continue;
    for (const { endMs } of turn.waits) timesMs.push(endMs);
    for (const { cause, startMs, endMs } of segments)
      if (cause === "approval_inferred" && endMs - startMs > SHORTEST_INFERRED_APPROVAL_MS) timesMs.push(endMs);
  }
  return timesMs.sort((a, b) => a - b);
}
