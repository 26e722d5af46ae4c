/** Listens to the server's heartbeat, which says when the store has changed and shows that the server is alive. */

import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { SECOND_MS } from "../../../core/time/durations.js";
import { type Heartbeat, hasMissedHeartbeat } from "../../server/protocol.js";
import { readStoredToken, request, SERVER_STOPPED } from "./request.js";

export type HeartbeatState = Heartbeat & {
  /** How many heartbeats have arrived. */
  readonly beats: number;
  /** How many times the heartbeat has resumed after being overdue. */
  readonly reconnections: number;
};

export const HeartbeatContext = createContext<HeartbeatState>({
  change: "",
  problem: null,
  beats: 0,
  reconnections: 0,
});

/** What the one tab that listens to the server broadcasts to all tabs. */
type Message =
  | { readonly is: "news"; readonly news: Heartbeat; readonly endsSilence: boolean }
  | { readonly is: "failure"; readonly problem: string };

const RETRY_AFTER_REFUSAL_MS = 3000;

/**
 * Returns the latest heartbeat. A browser allows only six connections to a server, so only the tab that holds a lock
 * connects, and it relays each heartbeat to the other tabs.
 */
export function useHeartbeat(): HeartbeatState {
  const [state, setState] = useState(useContext(HeartbeatContext));
  useEffect(() => {
    const receive = (message: Message): void => setState((before) => applyMessage(before, message));
    const tabs = new BroadcastChannel("nem-news");
    tabs.onmessage = ({ data }) => receive(data);
    const broadcast = (message: Message): void => {
      receive(message);
      tabs.postMessage(message);
    };
    // The promise never settles, so the lock passes on only when this tab closes.
    void navigator.locks.request("nem-news", () => new Promise(() => listen(broadcast)));
  }, []);
  return state;
}

function applyMessage(before: HeartbeatState, message: Message): HeartbeatState {
  if (message.is === "failure") return { ...before, problem: message.problem };
  const reconnections = before.reconnections + (message.endsSilence ? 1 : 0);
  return { ...message.news, beats: before.beats + 1, reconnections };
}

/** Keeps the stream of heartbeats open for as long as the page is. */
function listen(broadcast: (message: Message) => void): void {
  let stream: EventSource | undefined;
  let lastHeardMs = 0;
  let wasSilent = false;

  const connect = (): void => {
    stream?.close();
    lastHeardMs = Date.now();
    // The token goes in the address, since an EventSource can send no header.
    stream = new EventSource(`/api/news?token=${readStoredToken()}`);
    stream.onmessage = ({ data }) => {
      broadcast({ is: "news", news: JSON.parse(data), endsSilence: wasSilent });
      lastHeardMs = Date.now();
      wasSilent = false;
    };
    stream.onerror = async () => {
      // The browser reconnects by itself if the server is unreachable. It closes the stream only if the server refused
      // the request, and then this code must retry.
      if (stream?.readyState !== EventSource.CLOSED) return broadcast({ is: "failure", problem: SERVER_STOPPED });
      setTimeout(connect, RETRY_AFTER_REFUSAL_MS);
      // An EventSource does not say why it was refused, so a plain request finds out.
      const { error } = await request("/api/token", (response) => response.text());
      if (error) broadcast({ is: "failure", problem: error });
    };
  };

  connect();
  // Reconnect if a heartbeat is overdue. After a network drop or a laptop's sleep, the stream can stay open without
  // delivering anything or raising an error.
  setInterval(() => {
    if (!hasMissedHeartbeat(lastHeardMs)) return;
    wasSilent = true;
    connect();
  }, SECOND_MS);
}
