import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { News } from "../server/pulse.js";
import { NEEDS_TOKEN } from "../words/access.js";
import { keptToken } from "./token.js";

/** `beats` counts all that the server has said, which is at least four times a minute. */
export type Heard = News & { readonly beats: number };

export const NewsContext = createContext<Heard>({ change: "", problem: null, beats: 0 });

export const STOPPED = "nem serve has stopped, so this is out of date. Start it again, and this page carries on.";

/** A browser keeps only six connections to a server, so one tab listens for all. */
export function useNews(): Heard {
  const [heard, setHeard] = useState(useContext(NewsContext));
  useEffect(() => {
    const hear = (news: Partial<News>): void => setHeard((before) => ({ ...before, ...news, beats: before.beats + 1 }));
    const tabs = new BroadcastChannel("news");
    tabs.onmessage = ({ data }) => hear(data);
    const tell = (news: Partial<News>): void => {
      hear(news);
      tabs.postMessage(news);
    };
    const listen = (): void => {
      // An EventSource can send no header.
      const stream = new EventSource(`/api/news?token=${keptToken()}`);
      stream.onmessage = ({ data }) => tell(JSON.parse(data));
      stream.onerror = () => {
        // The browser itself tries again to reach a server that has gone, and gives up only on one that refuses it.
        const isRefused = stream.readyState === EventSource.CLOSED;
        tell({ problem: isRefused ? NEEDS_TOKEN : STOPPED });
        if (isRefused) setTimeout(listen, 3000);
      };
    };
    void navigator.locks.request("news", () => new Promise(listen));
  }, []);
  return heard;
}
