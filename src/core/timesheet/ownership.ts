/** Gives every counted instant to one chat: of those that count then, the one in which the person acted last. */

import { groupBy } from "../group-by.js";
import { sortAscending } from "../quantiles.js";
import type { TimeRange } from "../time-range.js";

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
export function assignOwnership<Owner extends Contender>(contenders: readonly Owner[], attention: Attention): Owned<Owner>[] {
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
