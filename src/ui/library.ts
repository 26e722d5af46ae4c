/** The functions of the library that use a store. `src/index.ts` exports them. */

import { homedir } from "node:os";
import { loadConfig } from "../app/config/file.js";
import { estimate as estimateInScope } from "../app/forecasts/estimate/estimate.js";
import { measureChatsSpan } from "../app/reports/chats.js";
import { buildScope } from "../app/scope/open-scope.js";
import { type Store as OpenStore, openStore as open } from "../app/store.js";
import { type Caps, type Span, withDefaultCaps } from "../core/time/span.js";
import type { Phase } from "../core/turns/phases.js";
import { findDataFolder } from "../platform/app-folders.js";

/** An open store: the history that `nem import` has read. */
export type Store = {
  /** The SQLite file. */
  readonly path: string;
  close(): Promise<void>;
  /** @internal */
  readonly open: OpenStore;
};

/** Opens the store in a data folder, creating it if need be. By default, it is the one that `nem` uses. */
export async function openStore(dataFolder?: string): Promise<Store> {
  const folder = dataFolder ?? findDataFolder({ home: homedir(), variables: process.env }, process.platform);
  const store = await open({ dataFolder: folder }, loadConfig(folder, homedir()));
  return { path: store.path, open: store, close: store.close };
}

/** Measures the given chats together, as one `Span`. A repeated id counts once, and an unknown id is ignored. */
export async function spanForChats(store: Store, chatIds: readonly string[], caps?: Partial<Caps>): Promise<Span> {
  return measureChatsSpan(store.open, chatIds, withDefaultCaps(caps));
}

/** What to forecast. With nothing given, it is a typical turn of this user. */
export type EstimateOptions = {
  /**
   * A project's name, a path, or a chat's id or id prefix. For a chat, the forecast is for its running turn or, if none
   * is running, its next turn.
   */
  readonly target?: string;
  readonly prompt?: string;
  readonly phase?: Phase;
  readonly elapsedMs?: number;
  /** One turn (the default), or the active time of a whole chat. */
  readonly unit?: "turn" | "chat";
  readonly nowMs?: number;
};

/**
 * The time that remains: the 80% window (P10 to P90) and the median. All three are null if the history is too short.
 */
export type Estimate = {
  readonly p10Ms: number | null;
  readonly p50Ms: number | null;
  readonly p90Ms: number | null;
  /** A phrase that says what the forecast is based on, or why there is no forecast. */
  readonly basis: string;
  /** How many past turns or chats the forecast is based on. */
  readonly sample: number;
};

/** Forecasts the time until attention is next needed, as `nem estimate --no-sync` does. */
export async function estimate(store: Store, options: EstimateOptions = {}): Promise<Estimate> {
  const host = {
    home: homedir(),
    variables: process.env,
    cwd: process.cwd(),
    dataFolder: store.open.dataFolder,
    programUrl: new URL(".", import.meta.url),
    now: () => options.nowMs ?? Date.now(),
    systemNow: Date.now,
    monotonicNow: () => performance.now(),
    warn: () => undefined,
    loadWording: () => import("./shared/findings/wording.js"),
  };
  const scope = await buildScope(store.open, host, { target: options.target });
  const { p10_s, p50_s, p90_s, basis, sample } = await estimateInScope(scope, options);
  const toMs = (seconds: number | null): number | null => (seconds === null ? null : Math.round(seconds * 1000));
  return { p10Ms: toMs(p10_s), p50Ms: toMs(p50_s), p90Ms: toMs(p90_s), basis, sample };
}
