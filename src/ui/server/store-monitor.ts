import { setTimeout as sleep } from "node:timers/promises";
import type { Follower } from "../../app/live/follower.js";
import { explainFailure } from "../../app/store.js";
import { explainError } from "../../platform/errors.js";
import { HEARTBEAT_MS, type Heartbeat, hasMissedHeartbeat } from "./protocol.js";

const TICK_MS = 1000;

const BEHIND =
  "nem serve has fallen behind your chats, so this is out of date. This page carries on when it has caught up.";

/** Keeps the store current, and tells its listeners. */
export class StoreMonitor {
  news: Heartbeat = { change: "", problem: null };
  private toldAtMs = Date.now();
  private readonly listeners = new Set<(news: Heartbeat) => void>();

  /** Why an answer that is given now may be out of date. After a sleep, a request can come before the first look. */
  get problem(): string | null {
    return this.news.problem ?? (hasMissedHeartbeat(this.toldAtMs) ? BEHIND : null);
  }

  /** Gives the way to stop listening. */
  listen(listener: (news: Heartbeat) => void): () => void {
    this.listeners.add(listener);
    listener(this.news);
    return () => this.listeners.delete(listener);
  }

  async run(follower: Follower, signal: AbortSignal): Promise<void> {
    const { host } = follower.scope;
    while (!signal.aborted) {
      let [{ change }, problem]: [Heartbeat, string | null] = [this.news, null];
      try {
        if (await follower.catchUp()) change = String(Date.now());
      } catch (error) {
        problem = explainFailure(error, host)?.message ?? explainError(error);
        if (problem !== this.news.problem) host.warn(problem);
      }
      if (change !== this.news.change || problem !== this.news.problem || Date.now() - this.toldAtMs >= HEARTBEAT_MS) {
        this.news = { change, problem };
        this.toldAtMs = Date.now();
        for (const listener of this.listeners) listener(this.news);
      }
      await sleep(TICK_MS, undefined, { signal }).catch(() => undefined);
    }
  }
}
