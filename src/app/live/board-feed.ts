import type { Host } from "../host.js";
import type { ScopeValues } from "../scope/options.js";
import type { Answer } from "../scope/report.js";
import { answerOf } from "../scope/report.js";
import type { Board } from "./board.js";
import { board } from "./board.js";
import { Follower } from "./follower.js";

/** With nothing new, forecasts are made again this often. */
const FORECAST_EVERY_MS = 15_000;

/** Gives the current board each time it is asked. */
export async function* boardFeed(host: Host, values: ScopeValues): AsyncGenerator<Answer<Board>> {
  const follower = await Follower.open(host, values);
  let latest: Answer<Board> | undefined;
  try {
    for (;;) {
      const [hasChanged, nowMs] = [await follower.catchUp(), host.now()];
      const scope = { ...follower.scope, nowMs };
      if (!latest || hasChanged || Math.abs(nowMs - latest.scope.nowMs) >= FORECAST_EVERY_MS)
        latest = await answerOf(scope, await board(scope));
      yield latest;
    }
  } finally {
    await follower.close();
  }
}
