import { homedir } from "node:os";
import { Calendar } from "../core/calendar.js";
import type { Phase } from "../core/phases.js";
import { type Caps, compute, EMPTY_SPAN, merge, type Span, withDefaults } from "../core/span.js";
import { ALL_TIME } from "../core/time-range.js";
import { dataFolderOf } from "../platform/data-folder.js";
import { refreshDerived } from "../store/derive.js";
import { loadChats } from "../store/load-chats.js";
import { openDb, storePath } from "../store/open.js";
import type { Db } from "../store/schema.js";
import type { Config } from "./config.js";
import { loadConfig } from "./config-file.js";
import { estimate as estimateReport } from "./estimate/estimate.js";
import { loadHistory } from "./scope/history.js";
import { findTarget } from "./scope/target.js";

/** An open store: the history that `nem import` has read. */
export type Store = {
  /** The SQLite file. */
  readonly path: string;
  close(): Promise<void>;
  /** @internal */
  readonly db: Db;
  /** @internal */
  readonly config: Config;
};

/** Opens the store in a data folder, creating it if need be. By default, it is the one that `nem` uses. */
export async function openStore(dataFolder?: string): Promise<Store> {
  const folder = dataFolder ?? dataFolderOf({ home: homedir(), variables: process.env }, process.platform);
  const [path, config] = [storePath(folder), loadConfig(folder, homedir())];
  const db = await openDb(path);
  await refreshDerived(db);
  return { path, db, config, close: () => db.destroy() };
}

/** The merged span of these chats. An id that is repeated counts once, and an unknown one adds nothing. */
export async function spanForChats(store: Store, chatIds: readonly string[], caps?: Partial<Caps>): Promise<Span> {
  const limits = withDefaults(caps);
  let span = { ...EMPTY_SPAN };
  for await (const chat of loadChats(store.db, [...new Set(chatIds)]))
    span = merge(span, compute(chat.spanEvents(), limits));
  return span;
}

/** What to forecast. With nothing given, it is a typical turn of this user. */
export type EstimateOptions = {
  /** A project's name, a path, or a chat's id or its prefix. For a chat, it is the running turn, or else the next. */
  readonly target?: string;
  readonly prompt?: string;
  readonly phase?: Phase;
  readonly elapsedMs?: number;
  /** One turn (the default), or the active time of a whole chat. */
  readonly unit?: "turn" | "chat";
  readonly nowMs?: number;
};

/** The time that remains: the 80% window and its middle. All three are null while the history is too short. */
export type Estimate = {
  readonly p10Ms: number | null;
  readonly p50Ms: number | null;
  readonly p90Ms: number | null;
  /** What it rests on, or why it is unknown, in words. */
  readonly basis: string;
  /** How many past turns or chats it rests on. */
  readonly sample: number;
};

/** Forecasts the time until attention is next needed, as `nem estimate --no-sync` does. */
export async function estimate(store: Store, options: EstimateOptions = {}): Promise<Estimate> {
  const { config } = store;
  const history = await loadHistory(store.db, config);
  const scope = {
    history,
    target: findTarget(history, options.target, process.cwd()),
    source: undefined,
    range: ALL_TIME,
    caps: withDefaults(config.caps),
    calendar: new Calendar(config.timeZone),
    nowMs: options.nowMs ?? Date.now(),
  };
  const { p10_s, p50_s, p90_s, basis, sample } = await estimateReport(scope, options);
  const ms = (seconds: number | null): number | null => (seconds === null ? null : Math.round(seconds * 1000));
  return { p10Ms: ms(p10_s), p50Ms: ms(p50_s), p90Ms: ms(p90_s), basis, sample };
}
