import { isDeepStrictEqual } from "node:util";
import { FolderWatch } from "../../platform/folder-watch.js";
import { changeCounter, checkpoint, setPatience } from "../../store/statements.js";
import { loadConfig } from "../config-file.js";
import { followConfig } from "../follow-config.js";
import type { Host } from "../host.js";
import { importFiles } from "../ingest/import-files.js";
import { ingestSpool } from "../ingest/ingest.js";
import { livePlaces, usualPlaces } from "../ingest/places.js";
import { loadHistory } from "../scope/history.js";
import { openScope } from "../scope/open-scope.js";
import type { ScopeValues } from "../scope/options.js";
import type { Scope } from "../scope/scope.js";
import { retarget } from "../scope/target.js";
import type { Store } from "../store.js";
import { processesOn } from "./chat-progress.js";

/** The search for new chats looks at every file. It takes at most this share of the time, or more once a folder has stirred. */
const SEARCH_SHARE = { quiet: 1 / 200, stirred: 1 / 5 };

/** Keeps an open store current, and does as little as it can while nothing happens. */
export class Follower {
  private counter = "";
  private processes: unknown;
  private search = { atMs: -Infinity, tookMs: 0 };
  private isStirred = false;
  private readonly folders = new FolderWatch();

  private constructor(
    /** As it was when the store last changed. */
    public scope: Scope,
    readonly values: ScopeValues,
  ) {}

  static async open(host: Host, values: ScopeValues): Promise<Follower> {
    return new Follower(await openScope(host, values), values);
  }

  /** Imports what is new, and says whether the store or the agents' processes have changed. */
  async catchUp(): Promise<boolean> {
    const { host, isDemo } = this.scope;
    if (isDemo) return false;
    const store = { ...this.scope.store, config: loadConfig(host.dataFolder, host.home) };
    const hasNewConfig = !isDeepStrictEqual(store.config, this.scope.store.config);
    if (hasNewConfig) await followConfig(store);
    await (this.values.sync === false ? ingestSpool(store) : this.importNew(store));
    await checkpoint(store.db);
    const [counter, processes] = [await changeCounter(store.db), processesOn(host)];
    const hasNewHistory = hasNewConfig || counter !== this.counter;
    const hasChanged = hasNewHistory || !isDeepStrictEqual(processes, this.processes);
    if (hasNewHistory) {
      const history = await loadHistory(store);
      this.scope = { ...this.scope, store, history, target: retarget(this.scope.target, history) };
    }
    [this.counter, this.processes] = [counter, processes];
    return hasChanged;
  }

  /** From now on, a write that finds the store locked fails soon, where it would hold up the whole process. */
  beImpatient(): Promise<void> {
    return setPatience(this.scope.store.db, 300);
  }

  close(): Promise<void> {
    this.folders.close();
    return this.scope.store.close();
  }

  private async importNew(store: Store): Promise<void> {
    const { host } = this.scope;
    const live = await livePlaces(store, host.now());
    await importFiles(store, live);
    if (this.folders.take().some((changed) => !live.some(({ path }) => changed.startsWith(path))))
      this.isStirred = true;
    const atMs = performance.now();
    if (atMs < this.search.atMs + this.search.tookMs / SEARCH_SHARE[this.isStirred ? "stirred" : "quiet"]) return;
    const places = await usualPlaces(store, host);
    this.folders.cover(places);
    if ((await importFiles(store, places)).files > 0) return;
    [this.search, this.isStirred] = [{ atMs, tookMs: performance.now() - atMs }, false];
  }
}
