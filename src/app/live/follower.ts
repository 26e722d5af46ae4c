/** Keeps the store current. The background process, `nem watch`, `nem serve` and a hook's own round all use this. */

import { statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { withDefaultCaps } from "../../core/time/span.js";
import { findFiles, type Place } from "../../platform/files/find-files.js";
import { FolderWatch } from "../../platform/files/folder-watch.js";
import { listAgentProcesses } from "../../sources/index.js";
import { isDerivationCurrent } from "../../store/derivation/derive.js";
import { isStoreOutdated, type OpenOptions, storePath } from "../../store/open.js";
import { checkpoint, readChangeCounter, setBusyTimeout } from "../../store/statements.js";
import { applyConfigToStore } from "../config/apply-to-store.js";
import { configPath, loadConfig } from "../config/file.js";
import type { Config } from "../config/settings.js";
import type { Host } from "../host.js";
import { importFiles } from "../ingest/import-files.js";
import { ingestSpool } from "../ingest/ingest.js";
import { collectLivePlaces, listCurrentPlaces, listUsualPlaces, namedPlace } from "../ingest/places.js";
import { hasSpooled } from "../ingest/spool.js";
import { loadHistory } from "../scope/history.js";
import { buildScope, openScope } from "../scope/open-scope.js";
import type { ScopeValues } from "../scope/options.js";
import type { Scope } from "../scope/scope.js";
import { retarget } from "../scope/target.js";
import { openStore, type Store } from "../store.js";

/** A search for new chats looks at every file. It takes at most this share of the time, or more after a file has changed. */
const SEARCH_SHARE = { quiet: 1 / 1000, afterChange: 1 / 10 };

/** Reading this much of new transcripts takes a third of a second, and rebuilding a store of this size about one. */
const HURRIED_LIMITS = { newBytes: 16 * 2 ** 20, storeBytes: 8 * 2 ** 20 };

/** How long a write waits for another program's lock, where waiting would hold up the whole process. */
const SHORT_PATIENCE_MS = 300;

export type FollowerOptions = {
  readonly values?: ScopeValues;
  /** Leave heavy work undone, and note it in `hasBacklog`. */
  readonly isHurried?: boolean;
  readonly createsFolder?: OpenOptions["createsFolder"];
  /** Be told of changes in the agents' folders. That pays only for a follower that stays. */
  readonly watchesFolders?: boolean;
};

/** A hurried follower has met a store that must be migrated or rebuilt before anything can be read from it. */
export class RebuildNeeded extends Error {}

export class Follower {
  /** Set when a hurried follower has left work undone. It then searches no more until its owner has cleared this. */
  hasBacklog = false;
  /** The transcripts of the current chats. */
  private places: readonly Place[] = [];
  private latest: Scope | undefined;
  private open: { readonly store: Store; readonly fileId: bigint | undefined; counter: string } | undefined;
  private seen: Record<"transcripts" | "config" | "processes", unknown> | undefined;
  private closedStoreStamp: unknown;
  private search = { atMs: -Infinity, tookMs: 0 };
  private hasUnknownChange = false;
  private readonly folders = new FolderWatch();

  constructor(
    private readonly host: Host,
    private readonly options: FollowerOptions = {},
  ) {}

  /** For a screen. It first reads all that is new, as any report does, and then keeps the store open. */
  static async open(host: Host, values: ScopeValues): Promise<Follower> {
    const follower = new Follower(host, { values, watchesFolders: true });
    const scope = await openScope(host, values);
    await setBusyTimeout(scope.store.db, SHORT_PATIENCE_MS);
    follower.latest = scope;
    follower.open = { store: scope.store, fileId: follower.identifyStore(), counter: "" };
    return follower;
  }

  get values(): ScopeValues {
    return this.options.values ?? {};
  }

  /** The history as it was when the store last changed. */
  get scope(): Scope {
    if (!this.latest) throw new Error("the follower has not caught up yet");
    return this.latest;
  }

  /** The files whose change could change a status. */
  get inputFiles(): string[] {
    const { dataFolder } = this.host;
    return [configPath(dataFolder), storePath(dataFolder), ...this.places.map(({ path }) => path)];
  }

  /** Whether the spool or a current chat's transcript has grown. Like the next, it only looks at files. */
  hasNewEvents(): boolean {
    return hasSpooled(this.host.dataFolder) || !isDeepStrictEqual(stampFiles(this.places), this.seen?.transcripts);
  }

  /** Whether `catchUp` may find anything else: a new chat, a new setting, another's write, or a process that has changed. */
  hasOtherChanges(): boolean {
    return (
      this.isSearchDue() ||
      !isDeepStrictEqual(this.stampStore(), this.closedStoreStamp) ||
      !isDeepStrictEqual(this.stampConfig(), this.seen?.config) ||
      !isDeepStrictEqual(listAgentProcesses(this.host), this.seen?.processes)
    );
  }

  /**
   * Imports what is new, and says whether the store or the agents' processes have changed. It reads the spool, the current
   * chats and the places in `also`, and searches for other chats when that is due.
   */
  async catchUp({
    searches = true,
    also = [],
  }: {
    searches?: boolean;
    also?: readonly Place[];
  } = {}): Promise<boolean> {
    const { host } = this;
    if (this.latest?.isDemo) return false;
    const before = this.seen;
    const seen = {
      transcripts: stampFiles(this.places),
      config: this.stampConfig(),
      processes: listAgentProcesses(host),
    };

    const config = loadConfig(host.dataFolder, host.home);
    const open = await this.openStore(config);
    const store = { ...open.store, config };
    const hasNewConfig = !isDeepStrictEqual(config, this.latest?.store.config);
    if (hasNewConfig) await applyConfigToStore(store);
    if (this.values.sync === false) await ingestSpool(store);
    else await this.importNew(store, searches, also);
    await checkpoint(store.db);

    const counter = await readChangeCounter(store.db);
    const hasNewHistory = hasNewConfig || counter !== open.counter;
    if (hasNewHistory) this.latest = await this.loadScope(store);
    open.counter = counter;
    this.seen = seen;
    return hasNewHistory || !isDeepStrictEqual(seen.processes, before?.processes);
  }

  /** Closes the store until the next `catchUp`, so that its file can be moved, restored or migrated meanwhile. */
  async closeStore(): Promise<void> {
    const { open } = this;
    this.open = undefined;
    await open?.store.close();
    this.closedStoreStamp = this.stampStore();
  }

  close(): Promise<void> {
    this.folders.close();
    return this.closeStore();
  }

  private async openStore(config: Config): Promise<NonNullable<Follower["open"]>> {
    // Writing on to a store that was moved aside would put the news where no other command looks.
    if (this.open && this.open.fileId !== this.identifyStore()) await this.closeStore();
    if (this.open) return this.open;

    const { isHurried, createsFolder } = this.options;
    const path = storePath(this.host.dataFolder);
    const isLarge = (statSync(path, { throwIfNoEntry: false })?.size ?? 0) > HURRIED_LIMITS.storeBytes;
    if (
      isHurried &&
      isLarge &&
      (await isStoreOutdated(path, (db) => isDerivationCurrent(db, withDefaultCaps(config.caps))))
    ) {
      this.hasBacklog = true;
      throw new RebuildNeeded("the store must be rebuilt first. Run `nem doctor` once.");
    }
    const store = await openStore(this.host, config, { busyTimeoutMs: SHORT_PATIENCE_MS, createsFolder });
    this.open = { store, fileId: this.identifyStore(), counter: "" };
    return this.open;
  }

  private async loadScope(store: Store): Promise<Scope> {
    const history = await loadHistory(store);
    if (!this.latest) return buildScope(store, this.host, this.values, history);
    return { ...this.latest, store, history, target: retarget(this.latest.target, history) };
  }

  private async importNew(store: Store, searches: boolean, also: readonly Place[]): Promise<void> {
    const { host } = this;
    const limits = this.options.isHurried ? { mostNewBytes: HURRIED_LIMITS.newBytes } : {};
    const live = await importFiles(store, [...(await collectLivePlaces(store, host.now())), ...also], limits);
    this.hasBacklog ||= live.hasBacklog;

    if (searches && this.isSearchDue()) {
      const atMs = performance.now();
      const places = await listUsualPlaces(store, host);
      if (this.options.watchesFolders) this.folders.cover(places);
      const found = await importFiles(store, places, limits);
      this.hasBacklog ||= found.hasBacklog;
      this.hasUnknownChange = false;
      // The time of a search that has read files says nothing of how long the next will take.
      this.search = { atMs, tookMs: found.files > 0 ? this.search.tookMs : performance.now() - atMs };
    }
    this.places = await listCurrentPlaces(store.db, host.now());
  }

  private isSearchDue(): boolean {
    const isCurrent = (changed: string): boolean => this.places.some(({ path }) => changed.startsWith(path));
    this.hasUnknownChange ||= !this.folders.take().every(isCurrent);
    const share = this.hasUnknownChange ? SEARCH_SHARE.afterChange : SEARCH_SHARE.quiet;
    return !this.hasBacklog && performance.now() >= this.search.atMs + this.search.tookMs / share;
  }

  private stampConfig(): unknown {
    return stampFiles([namedPlace(configPath(this.host.dataFolder))]);
  }

  private stampStore(): unknown {
    return stampFiles([namedPlace(storePath(this.host.dataFolder))]);
  }

  private identifyStore(): bigint | undefined {
    return statSync(storePath(this.host.dataFolder), { bigint: true, throwIfNoEntry: false })?.ino;
  }
}

function stampFiles(places: readonly Place[]): Map<string, string> {
  return new Map([...findFiles(places).files].map(([path, { fingerprint: stamp }]) => [path, stamp]));
}
