import { setTimeout as sleep } from "node:timers/promises";
import type { Follower } from "../../app/live/follower.js";
import { failureOf } from "../../app/store.js";
import { causeOf } from "../../platform/errors.js";

/** What the app is told. `change` is another text whenever what it shows may be old. */
export type News = { readonly change: string; readonly problem: string | null };

const TICK_MS = 1000;
/** With nothing new, the clock still moves the board. */
const BEAT_MS = 15_000;

/** Keeps the store current, and tells its listeners. */
export class Pulse {
  news: News = { change: "", problem: null };
  private readonly listeners = new Set<(news: News) => void>();

  /** Gives the way to stop listening. */
  listen(listener: (news: News) => void): () => void {
    this.listeners.add(listener);
    listener(this.news);
    return () => this.listeners.delete(listener);
  }

  async run(follower: Follower, signal: AbortSignal): Promise<void> {
    const { host } = follower.scope;
    let toldAtMs = 0;
    while (!signal.aborted) {
      let [{ change }, problem]: [News, string | null] = [this.news, null];
      try {
        if (await follower.catchUp()) change = String(Date.now());
      } catch (error) {
        problem = failureOf(error, host)?.message ?? causeOf(error);
        if (problem !== this.news.problem) host.warn(problem);
      }
      if (change !== this.news.change || problem !== this.news.problem || Date.now() - toldAtMs >= BEAT_MS) {
        [this.news, toldAtMs] = [{ change, problem }, Date.now()];
        for (const listener of this.listeners) listener(this.news);
      }
      await sleep(TICK_MS, undefined, { signal }).catch(() => undefined);
    }
  }
}
