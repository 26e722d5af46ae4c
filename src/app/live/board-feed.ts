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
import { Follower } from "./follower.js";
import { listLiveChats } from "./live-chats.js";
import { listNotices } from "./notices.js";

/** With nothing new, forecasts are made again this often. */
const FORECAST_EVERY_MS = 15_000;

/** The board, with all on it that is worth telling. */
export type BoardWithNotices = Answer<Board> & { readonly notices: readonly Notice[] };

export async function readBoard(scope: Scope): Promise<BoardWithNotices> {
  dropHiddenNotices(scope);
  const liveChats = await listLiveChats(scope);
  const board = await buildBoard(scope, liveChats);
  return { ...(await buildAnswer(scope, board)), notices: listNotices(board, liveChats, scope) };
}

/** Gives the current board each time it is asked. */
export async function* streamBoards(host: Host, values: ScopeValues): AsyncGenerator<BoardWithNotices> {
  const follower = await Follower.open(host, values);
  let latest: BoardWithNotices | undefined;
  try {
    for (;;) {
      // While another program holds the store, the board stays as it is, and the next look reads the news.
      const hasChanged = await follower.catchUp().catch((error) => (isBusy(error) ? false : Promise.reject(error)));
      const nowMs = host.now();
      if (!latest || hasChanged || isOutdated(latest, nowMs)) latest = await readBoard({ ...follower.scope, nowMs });
      yield latest;
    }
  } finally {
    await follower.close();
  }
}

/** A notice that was held back is sent only from a board that was made after its time had come. */
function isOutdated({ scope, notices }: BoardWithNotices, nowMs: number): boolean {
  const hasFallenDue = notices.some(({ notBeforeMs = 0 }) => scope.nowMs < notBeforeMs && notBeforeMs <= nowMs);
  return hasFallenDue || Math.abs(nowMs - scope.nowMs) >= FORECAST_EVERY_MS;
}
