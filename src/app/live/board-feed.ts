import { isDeepStrictEqual } from "node:util";
import { changeCounter } from "../../store/statements.js";
import { loadConfig } from "../config-file.js";
import { followConfig } from "../follow-config.js";
import type { Host } from "../host.js";
import { importFiles } from "../ingest/import-files.js";
import { livePlaces, usualPlaces } from "../ingest/places.js";
import { ingestSpool } from "../ingest/spool.js";
import { loadHistory } from "../scope/history.js";
import { openScope } from "../scope/open-scope.js";
import type { ScopeValues } from "../scope/options.js";
import type { Answer } from "../scope/report.js";
import { answerOf } from "../scope/report.js";
import { retarget } from "../scope/target.js";
import type { Board } from "./board.js";
import { board } from "./board.js";
import { processesOn } from "./chat-progress.js";

/** With nothing new, forecasts are made again this often. */
const FORECAST_EVERY_MS = 15_000;
/** The search for new chats looks at every file, so it is spaced to take at most this share of the time. */
const SEARCH_SHARE = 1 / 200;

/** Gives the current board each time it is asked, and does as little as it can while nothing happens. */
export async function* boardFeed(host: Host, values: ScopeValues): AsyncGenerator<Answer<Board>> {
  let scope = await openScope(host, values);
  let [counter, searchAtMs] = ["", 0];
  let latest: { answer: Answer<Board>; processes: unknown } | undefined;
  try {
    for (;;) {
      const nowMs = host.now();
      const store = { ...scope.store, config: loadConfig(host.dataFolder, host.home) };
      if (!isDeepStrictEqual(store.config, scope.store.config)) await followConfig(store);
      if (values.sync === false) await ingestSpool(store);
      else {
        await importFiles(store, await livePlaces(store, nowMs));
        const startedAtMs = performance.now();
        if (startedAtMs >= searchAtMs && (await importFiles(store, await usualPlaces(store, host))).files === 0)
          searchAtMs = startedAtMs + (performance.now() - startedAtMs) / SEARCH_SHARE;
      }
      const [before, processes] = [counter, processesOn(host)];
      counter = await changeCounter(store.db);
      const hasChanged = counter !== before;
      const history = hasChanged ? await loadHistory(store) : scope.history;
      scope = { ...scope, store, history, target: retarget(scope.target, history), nowMs };
      const isOld = Math.abs(nowMs - (latest?.answer.scope.nowMs ?? 0)) >= FORECAST_EVERY_MS;
      if (!latest || hasChanged || isOld || !isDeepStrictEqual(processes, latest.processes))
        latest = { answer: await answerOf(scope, await board(scope)), processes };
      yield latest.answer;
    }
  } finally {
    await scope.store.close();
  }
}
