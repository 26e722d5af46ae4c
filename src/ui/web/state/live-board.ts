/** The board as the frame and Now show it, and whether it can still be believed. */

import { useContext, useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Board, BoardRow } from "../../../app/live/board.js";
import { SECOND_MS } from "../../../core/time/durations.js";
import { hasMissedHeartbeat } from "../../server/protocol.js";
import { dismissalKey, withoutDismissed } from "../../shared/dismissal.js";
import { NO_FILTERS, NO_RANGE } from "./address.js";
import { HeartbeatContext } from "./heartbeat.js";
import { useReport } from "./reports.js";
import type { Fetched } from "./request.js";

const SILENT =
  "nem serve is not answering, so this is out of date. It may be suspended, or the connection to it may be cut. " +
  "This page carries on when it answers.";

export type LiveBoard = {
  /** Every current chat, whatever the filters. Under a problem, it is the last answer that had none. */
  readonly answer: Fetched<Board>;
  /** The same board without its dismissed rows. */
  readonly shown: Board | undefined;
  /** Why the page cannot tell who needs the person. */
  readonly problem: string | undefined;
  /** The server's clock. It stops under a problem, and in the demo. */
  nowMs(): number;
  dismiss(row: BoardRow): void;
  restore(): void;
};

export function useLiveBoard(isDemo: boolean): LiveBoard {
  const news = useContext(HeartbeatContext);
  const latest = useReport("watch", { ...NO_RANGE, ...NO_FILTERS }, "beat");
  // Each beat renews the board, so its age covers a lost beat and a lost answer alike.
  const isOverdue = useMissedBeat(latest.atMs);
  const problem = latest.error ?? news.problem ?? latest.problem ?? (isOverdue ? SILENT : undefined);
  const believed = useRef(latest);
  if (!problem || !believed.current.data) believed.current = latest;
  const answer = believed.current;
  const { data, atMs = 0, serverMs = 0 } = answer;
  const [dismissed, setDismissed] = useDismissed();
  return {
    answer,
    shown: data && withoutDismissed(data, dismissed),
    problem,
    nowMs: () => serverMs + (problem || isDemo ? 0 : Date.now() - atMs),
    dismiss(row) {
      // The keys of rows that have changed or gone are dropped, so that the list does not grow for ever.
      const standing = data?.chats.map(dismissalKey).filter((key) => dismissed.has(key)) ?? [];
      setDismissed([...standing, dismissalKey(row)]);
    },
    restore: () => setDismissed([]),
  };
}

/** Draws the caller anew when a beat is missed since `atMs` or, with no answer yet, since the page opened. */
function useMissedBeat(atMs: number | undefined): boolean {
  const [openedAtMs] = useState(Date.now);
  const sinceMs = atMs ?? openedAtMs;
  const [, setMissedSinceMs] = useState<number>();
  useEffect(() => {
    const check = (): void => setMissedSinceMs(hasMissedHeartbeat(sinceMs) ? sinceMs : undefined);
    // One long timeout would not count the time that a laptop sleeps, and a hidden tab's timers are slowed.
    const timer = setInterval(check, SECOND_MS);
    document.addEventListener("visibilitychange", check);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", check);
    };
  }, [sinceMs]);
  return hasMissedHeartbeat(sinceMs);
}

const STORAGE_KEY = "nem-dismissed";

/** The keys of the dismissed rows. They are in the browser's storage, so they outlive a reload and all tabs agree. */
function useDismissed(): [ReadonlySet<string>, (keys: readonly string[]) => void] {
  const read = (): string => localStorage.getItem(STORAGE_KEY) ?? "";
  const [stored, setStored] = useState(read);
  useEffect(() => {
    const reread = (): void => setStored(read());
    addEventListener("storage", reread);
    return () => removeEventListener("storage", reread);
  }, []);
  const write = (keys: readonly string[]): void => {
    localStorage.setItem(STORAGE_KEY, keys.join("\n"));
    setStored(read());
  };
  return [useMemo(() => new Set(stored.split("\n")), [stored]), write];
}
