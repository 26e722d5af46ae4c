import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { hasMissedHeartbeat } from "../../server/protocol.js";
import type { ReportData, ReportName } from "../../server/reports.js";
import type { Params } from "./address.js";
import { readSharedParams, withParams } from "./address.js";
import { HeartbeatContext } from "./heartbeat.js";
import { type Fetched, request, SERVER_STOPPED } from "./request.js";

/** So that Back draws at once. */
const answers = new Map<string, Fetched<unknown>>();
const MOST_ANSWERS = 40;

/** The last request for a report. `stamp` is the news at the time, and `reconnections` the count at the time. */
type Asked = {
  readonly url: string;
  readonly stamp: string;
  readonly reconnections: number;
  readonly atMs: number;
  readonly controller: AbortController;
  isOpen: boolean;
};

/**
 * A report for the address's range and filters. It is asked for again when the store changes, on every `beat` for
 * one that moves with the clock, or `never` for one that is slow.
 */
export function useReport<Name extends ReportName>(
  name: Name,
  params: Params = {},
  again: "change" | "beat" | "never" = "change",
): Fetched<ReportData<Name>> {
  const url = withParams(`/api/${name}`, { ...readSharedParams(), ...params });
  const { change, beats, reconnections, problem } = useContext(HeartbeatContext);
  const [rounds, setRounds] = useState(0);
  const asked = useRef<Asked>(undefined);
  const stamp = `${problem} ${again === "change" ? change : again === "beat" ? beats : ""}`;
  useEffect(() => {
    const last = asked.current;
    if (last?.url === url && last.isOpen) {
      // A request on a connection that was cut never ends, and would keep the report from being asked for again.
      const isLost = last.reconnections !== reconnections || (again === "beat" && hasMissedHeartbeat(last.atMs));
      if (!isLost) return;
      last.controller.abort();
    } else if (last?.url === url) {
      // A page first hears of the last change just after it has asked, and the answer already holds that.
      if (last.stamp === stamp || (again === "change" && answers.get(url)?.change === change)) return;
    }
    const own: Asked = { url, stamp, reconnections, atMs: Date.now(), controller: new AbortController(), isOpen: true };
    asked.current = own;
    void request(url, (response) => response.json(), own.controller.signal).then((answer) => {
      if (own.controller.signal.aborted) return;
      keep(url, answer);
      own.isOpen = false;
      setRounds((soFar) => soFar + 1);
    });
  }, [url, stamp, reconnections, rounds]);
  return (answers.get(url) ?? {}) as Fetched<ReportData<Name>>;
}

/** While the server is away, its last answer stays, marked as out of date. */
function keep(url: string, answer: Fetched<unknown>): void {
  const kept = answers.get(url);
  answers.delete(url);
  answers.set(url, answer.error === SERVER_STOPPED && kept?.data ? { ...kept, problem: SERVER_STOPPED } : answer);
  for (const old of [...answers.keys()].slice(0, -MOST_ANSWERS)) answers.delete(old);
}
