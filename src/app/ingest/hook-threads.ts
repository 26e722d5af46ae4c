import { groupBy } from "../../core/group-by.js";
import { hashKey } from "../../core/hash.js";
import { HOOK_THREAD } from "../../core/threads.js";
import { packEvents } from "../../store/packing.js";
import type { ThreadUpdate } from "../../store/write-archive.js";
import { type HookReport, locateReport } from "./hook-reports.js";

/** A payload is not kept, so no later reader can read it again. */
const HOOK_READER = 1;

export function buildHookThreads(reports: readonly HookReport[]): ThreadUpdate[] {
  return [...groupBy(reports, ({ chat, cwd }) => `${chat}\n${cwd}`).values()].flatMap((own) =>
    own.slice(0, 1).map((first) => ({
      chat: first.chat,
      name: HOOK_THREAD,
      source: first.source,
      ...locateReport(first),
      title: null,
      fork: 0,
      events: packEvents(own.map(({ signal }) => signal)),
      reader: HOOK_READER,
      mode: "append",
    })),
  );
}

/** A guess that is written to nem goes beside the hooks' reports, since no transcript holds it. */
export function buildGuessThread(chat: string, source: string, atMs: number, leftMs: number): ThreadUpdate {
  const events = packEvents([{ kind: "guess", leftMs, key: hashKey(`${chat} guess ${atMs} ${leftMs}`), atMs, ref: 0 }]);
  const nowhere = { project: null, cwd: null, remote: null };
  return {
    chat,
    name: HOOK_THREAD,
    source,
    ...nowhere,
    title: null,
    fork: 0,
    events,
    reader: HOOK_READER,
    mode: "append",
  };
}
