/** Fetches reports from the server, and fetches them again when they may be out of date. */

import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { hasMissedHeartbeat } from "../../server/protocol.js";
import type { ReportData, ReportName } from "../../server/reports.js";
import type { Params } from "./address.js";
import { readSharedParams, withParams } from "./address.js";
import type { HeartbeatState } from "./heartbeat.js";
import { HeartbeatContext } from "./heartbeat.js";
import { type Fetched, request, SERVER_STOPPED } from "./request.js";

/** A cache of the latest answers by URL, oldest first, so that a view appears at once when the user presses Back. */
const answers = new Map<string, Fetched<unknown>>();

const MOST_ANSWERS = 40;

/** When a report is fetched again: on a change of the store, on every heartbeat, or never. */
type Refresh = "change" | "beat" | "never";

type LastRequest = {
  readonly url: string;
  /** What `toRefreshKey` gave when the request was sent. */
  readonly refreshKey: string;
  /** How many times the server had been reconnected to when the request was sent. */
  readonly reconnections: number;
  readonly atMs: number;
  readonly controller: AbortController;
  isPending: boolean;
};

/**
 * Fetches a report for the date range and filters in the page's URL. By default, it is fetched again when the store
 * changes. Pass `beat` for a report that also changes as time passes, and `never` for one that is slow to compute.
 */
export function useReport<Name extends ReportName>(
  name: Name,
  params: Params = {},
  refresh: Refresh = "change",
): Fetched<ReportData<Name>> {
  const url = withParams(`/api/${name}`, { ...readSharedParams(), ...params });
  const heartbeat = useContext(HeartbeatContext);
  const { change, reconnections } = heartbeat;
  const refreshKey = toRefreshKey(heartbeat, refresh);
  // Counting the answers re-renders the component and reruns the effect. The effect then fetches again if the store
  // changed while the request was pending.
  const [answerCount, setAnswerCount] = useState(0);
  const lastRequest = useRef<LastRequest>(undefined);
  useEffect(() => {
    const last = lastRequest.current;
    if (last?.url === url && last.isPending) {
      // Wait for the pending request, unless it seems lost. A request on a dropped connection may never finish, and
      // would block every later fetch of this report.
      const isLost = last.reconnections !== reconnections || (refresh === "beat" && hasMissedHeartbeat(last.atMs));
      if (!isLost) return;
      last.controller.abort();
    } else if (last?.url === url) {
      // A newly opened page gets its first heartbeat just after its first request. That heartbeat looks like a change
      // of the store, so skip the fetch if the answer already includes that change.
      const holdsChange = refresh === "change" && answers.get(url)?.change === change;
      if (last.refreshKey === refreshKey || holdsChange) return;
    }
    const controller = new AbortController();
    const current: LastRequest = { url, refreshKey, reconnections, atMs: Date.now(), controller, isPending: true };
    lastRequest.current = current;
    void request(url, (response) => response.json(), controller.signal).then((answer) => {
      if (controller.signal.aborted) return;
      storeAnswer(url, answer);
      current.isPending = false;
      setAnswerCount((soFar) => soFar + 1);
    });
  }, [url, refreshKey, reconnections, answerCount]);
  return (answers.get(url) ?? {}) as Fetched<ReportData<Name>>;
}

/**
 * Returns a key that changes whenever the report should be fetched again. It also changes when a server problem starts
 * or ends, even with `never`.
 */
function toRefreshKey({ problem, change, beats }: HeartbeatState, refresh: Refresh): string {
  switch (refresh) {
    case "change":
      return `${problem} ${change}`;
    case "beat":
      return `${problem} ${beats}`;
    case "never":
      return `${problem}`;
  }
}

/** Caches an answer. If the server has stopped, the previous answer is kept instead, and marked as out of date. */
function storeAnswer(url: string, answer: Fetched<unknown>): void {
  const kept = answers.get(url);
  answers.delete(url);
  answers.set(url, answer.error === SERVER_STOPPED && kept?.data ? { ...kept, problem: SERVER_STOPPED } : answer);
  for (const old of [...answers.keys()].slice(0, -MOST_ANSWERS)) answers.delete(old);
}
