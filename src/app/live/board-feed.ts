/** The board as a stream, kept current by a follower, for `nem watch`. */

import { isBusy } from "../../store/open.js";
import type { Host } from "../host.js";
import type { Notice } from "../notify/destinations.js";
import { dropHiddenNotices } from "../notify/notify.js";
import type { ScopeValues } from "../scope/options.js";
import type { Answer } from "../scope/report.js";
import { buildAnswer } from "../scope/report.js";
import type { Scope } from "../scope/scope.js";
import type { Board } from "./board.js";
import { buildBoard } from "./board.js";
import { listNotices } from "./board-notices.js";
import { Follower } from "./follower.js";
import { listLiveChats } from "./live-chats.js";

/** With nothing new, forecasts are made again this often. */
const FORECAST_EVERY_MS = 15_000;

/** The board, with the notices that its rows, stalls and limits call for. */
export type BoardWithNotices = Answer<Board> & { readonly notices: readonly Notice[] };

export async function readBoard(scope: Scope): Promise<BoardWithNotices> {
  dropHiddenNotices(scope);
  const liveChats = await listLiveChats(scope);
  const board = await buildBoard(scope, liveChats);
  return { ...(await buildAnswer(scope, board)), notices: await listNotices(board, liveChats, scope) };
}

/** Yields the current board each time the caller asks for the next. The caller sets the pace. */
export async function* streamBoards(host: Host, values: ScopeValues): AsyncGenerator<BoardWithNotices> {
  const follower = await Follower.open(host, values);
  let latest: BoardWithNotices | undefined;
  try {
    while (true) {
      // While another program has the store locked, the board stays as it is, and the next pass catches up.
      const hasChanged = await follower.catchUp().catch((error) => (isBusy(error) ? false : Promise.reject(error)));
      const nowMs = host.now();
      if (!latest || hasChanged || isOutdated(latest, nowMs)) latest = await readBoard({ ...follower.scope, nowMs });
      yield latest;
    }
  } finally {
    await follower.close();
  }
}

/**
 * A board is outdated when its forecasts are old, or when one of its notices has fallen due. A delayed notice is sent
 * only from a board that was made after the notice's `notBeforeMs`.
 */
function isOutdated({ scope, notices }: BoardWithNotices, nowMs: number): boolean {
  const hasFallenDue = notices.some(({ notBeforeMs = 0 }) => scope.nowMs < notBeforeMs && notBeforeMs <= nowMs);
  return hasFallenDue || Math.abs(nowMs - scope.nowMs) >= FORECAST_EVERY_MS;
}
