/** The board that the header and the Now view show, and whether it can still be trusted. */

import { useContext, useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Board, BoardRow } from "../../../app/live/board.js";
import { SECOND_MS } from "../../../core/time/durations.js";
import { hasMissedHeartbeat } from "../../server/protocol.js";
import { dismissalKey, withoutDismissed } from "../../shared/dismissal.js";
import { NO_FILTERS, NO_RANGE } from "./address.js";
import { HeartbeatContext } from "./heartbeat.js";
import { useReport } from "./reports.js";
import type { Fetched } from "./request.js";

const SERVER_SILENT =
  "nem serve is not answering, so this is out of date. It may be suspended, or the connection to it may be cut. " +
  "This page carries on when it answers.";

export type LiveBoard = {
  /** Every current chat, whatever the filters. While there is a `problem`, this is the last answer from before it. */
  readonly answer: Fetched<Board>;
  /** The same board without its dismissed rows. */
  readonly shown: Board | undefined;
  /** Why the board cannot be trusted to be up to date. Undefined if it can. */
  readonly problem: string | undefined;
  /** The current time on the server's clock. It is frozen while there is a `problem`, and in the demo. */
  nowMs(): number;
  dismiss(row: BoardRow): void;
  restore(): void;
};

export function useLiveBoard(isDemo: boolean): LiveBoard {
  const heartbeat = useContext(HeartbeatContext);
  const latest = useReport("watch", { ...NO_RANGE, ...NO_FILTERS }, "beat");
  // The board is fetched again on each heartbeat, so checking its age detects both a missed heartbeat and a request
  // that was never answered.
  const isOverdue = useMissedHeartbeat(latest.atMs);
  const problem = latest.error ?? heartbeat.problem ?? latest.problem ?? (isOverdue ? SERVER_SILENT : undefined);
  const trusted = useRef(latest);
  if (!problem || !trusted.current.data) trusted.current = latest;
  const answer = trusted.current;
  const { data, atMs = 0, serverMs = 0 } = answer;
  const [dismissed, setDismissed] = useDismissed();
  return {
    answer,
    shown: data && withoutDismissed(data, dismissed),
    problem,
    nowMs: () => serverMs + (problem || isDemo ? 0 : Date.now() - atMs),
    dismiss(row) {
      // The keys of rows that have changed or gone are dropped, so that the list does not grow for ever.
      const stillDismissed = data?.chats.map(dismissalKey).filter((key) => dismissed.has(key)) ?? [];
      setDismissed([...stillDismissed, dismissalKey(row)]);
    },
    restore: () => setDismissed([]),
  };
}

/**
 * Whether a heartbeat is overdue, counting from `atMs` or, if that is undefined, from when the page opened. The calling
 * component is re-rendered when the heartbeat becomes overdue.
 */
function useMissedHeartbeat(atMs: number | undefined): boolean {
  const [openedAtMs] = useState(Date.now);
  const sinceMs = atMs ?? openedAtMs;
  const [, setMissedSinceMs] = useState<number>();
  useEffect(() => {
    const check = (): void => setMissedSinceMs(hasMissedHeartbeat(sinceMs) ? sinceMs : undefined);
    // The clock is checked each second and on return to the tab. One long timeout would not count the time that a
    // laptop sleeps, and a hidden tab's timers are slowed.
    const timer = setInterval(check, SECOND_MS);
    document.addEventListener("visibilitychange", check);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", check);
    };
  }, [sinceMs]);
  return hasMissedHeartbeat(sinceMs);
}

const DISMISSED_STORAGE_KEY = "nem-dismissed";

/** The keys of the dismissed rows. They are in the browser's storage, so they outlive a reload and all tabs agree. */
function useDismissed(): [ReadonlySet<string>, (keys: readonly string[]) => void] {
  const read = (): string => localStorage.getItem(DISMISSED_STORAGE_KEY) ?? "";
  const [stored, setStored] = useState(read);
  useEffect(() => {
    const reread = (): void => setStored(read());
    addEventListener("storage", reread);
    return () => removeEventListener("storage", reread);
  }, []);
  const write = (keys: readonly string[]): void => {
    localStorage.setItem(DISMISSED_STORAGE_KEY, keys.join("\n"));
    setStored(read());
  };
  return [useMemo(() => new Set(stored.split("\n")), [stored]), write];
}
