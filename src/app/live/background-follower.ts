/** The follower that a hook leaves running: it keeps the store, the statuses and the ETA records current, and sends notices. */

import { type ChildProcess, spawn } from "node:child_process";
import { existsSync, type FSWatcher, rmSync, utimesSync, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isBusyState } from "../../core/status/state.js";
import { MINUTE_MS, SECOND_MS } from "../../core/time/durations.js";
import { explainError } from "../../platform/errors.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import { type FileLock, tryLock } from "../../platform/sqlite.js";
import { listAgentProcesses } from "../../sources/index.js";
import { deriveDetails } from "../../store/derivation/details.js";
import { isBusy, NewerStore } from "../../store/open.js";
import { loadConfig, salvageConfig } from "../config/file.js";
import type { Host } from "../host.js";
import { sync } from "../ingest/import-files.js";
import { hasSpooled } from "../ingest/spool.js";
import { listDestinations } from "../notify/destinations.js";
import { failureNotice, NoticeSender } from "../notify/notify.js";
import { clearSetupLeftovers } from "../setup-leftovers.js";
import { explainFailure, openStore } from "../store.js";
import { loadForecasterAt } from "../trained-forecaster.js";
import { computeProgress } from "./chat-status.js";
import { logFailure } from "./failure-log.js";
import { Follower, RebuildNeeded } from "./follower.js";
import {
  findFollower,
  followerFile,
  followerProgram,
  identifyBuild,
  modifiedAtMs,
  writeClaim,
} from "./follower-process.js";
import type { LiveChat } from "./live-chats.js";
import { listShownStatuses, makeRound, type Round } from "./round.js";
import { saveStatuses } from "./saved-statuses.js";

/** How often the follower looks for news by itself, and how often while a notice is about to fall due. */
const LOOK_EVERY_MS = { usual: 2 * SECOND_MS, beforeNotice: 250 };
/** A round takes about 80 ms. With no news one is still made now and then, since windows shrink and jobs fall overdue. */
const ROUND_EVERY_MS = { withRoutineEvents: 5 * SECOND_MS, running: 20 * SECOND_MS, otherwise: MINUTE_MS };
/** With no chat running or waiting, the follower does its chores after the first, and exits after the second. */
const AT_REST_MS = { chores: 2 * MINUTE_MS, exit: 10 * MINUTE_MS };
/** A store is often locked for a moment. A failure is logged once it has lasted the first, and told after the second. */
const FAILING_MS = { logged: 10 * SECOND_MS, told: 2 * MINUTE_MS };
/** How long a new follower waits for one that is on its way out. */
const HANDOVER = { times: 50, eachMs: 100 };

/** The argument with which the follower's program does the chores. */
export const MAINTENANCE_ARGUMENT = "chores";

/** Runs until there is a reason to exit, or returns at once if another follower runs. */
export async function followInBackground(host: Host): Promise<void> {
  const build = identifyBuild(followerProgram(host));
  const lock = await takeLock(host);
  if (!lock) return;
  try {
    await new BackgroundFollower(host, build).run();
  } finally {
    lock.release();
  }
}

async function takeLock(host: Host): Promise<FileLock | undefined> {
  for (let tried = 0; tried < HANDOVER.times && !findFollower(host); tried++) {
    const lock = tryLock(followerFile(host.dataFolder, "lock"));
    if (lock) return lock;
    await sleep(HANDOVER.eachMs);
  }
  return undefined;
}

/**
 * The heavy work: a rebuild, a large import, the causes and calls, and the forecaster's learning. It gets a process of its
 * own, so that notices do not wait for it, and its memory goes back to the system.
 */
export async function runMaintenance(host: Host): Promise<void> {
  const store = await openStore(host, loadConfig(host.dataFolder, host.home), { createsFolder: false });
  try {
    await sync(store, host);
    await loadForecasterAt(store.db, host.now());
    await deriveDetails(store);
  } finally {
    await store.close();
  }
}

/** `atMs` is when it began: all news from before then is in it. */
type TimedRound = Round & { readonly atMs: number };

class BackgroundFollower {
  private readonly follower: Follower;
  private readonly sender: NoticeSender;
  private readonly startedAtMs: number;
  private claim = "";
  private round: TimedRound | undefined;
  /** When the wake file had last been touched as the latest round began. */
  private wakeSeenMs = 0;
  private activeAtMs: number;
  private failure: { readonly sinceMs: number; logged?: string } | undefined;
  private chores: ChildProcess | undefined;
  private choresAtMs = 0;
  private pause = new AbortController();

  constructor(
    private readonly host: Host,
    private readonly build: string | undefined,
  ) {
    this.follower = new Follower(host, { isHurried: true, createsFolder: false, watchesFolders: true });
    this.sender = new NoticeSender(host);
    this.startedAtMs = host.now();
    this.activeAtMs = this.startedAtMs;
  }

  async run(): Promise<void> {
    const { dataFolder } = this.host;
    this.claim = writeClaim(this.host, this.build, this.startedAtMs);
    const watcher = this.watchForWakes();
    let isAtRest = false;
    try {
      while (!isAtRest && !this.mustExit()) {
        this.pause = new AbortController();
        await this.look();
        isAtRest = this.host.now() - this.activeAtMs > AT_REST_MS.exit && !this.chores && this.resign();
        // An aborted pause is how a wake ends it.
        if (!isAtRest) await sleep(this.pauseMs(), undefined, { signal: this.pause.signal }).catch(() => undefined);
      }
    } catch (error) {
      if (!(error instanceof NewerStore)) throw error;
      logFailure(this.host, "follower", error);
    } finally {
      watcher?.close();
      this.chores?.kill("SIGKILL");
      if (this.holdsClaim()) rmSync(followerFile(dataFolder, "claim"), { force: true });
      if (!isAtRest) rmSync(followerFile(dataFolder, "statuses"), { force: true });
      await this.follower.close();
      await Promise.race([this.sender.finish(), sleep(LOOK_EVERY_MS.usual, undefined, { ref: false })]);
    }
  }

  /** The claim goes with the data folder, and with `nem setup --undo`. */
  private mustExit(): boolean {
    const { host } = this;
    return (
      !this.holdsClaim() ||
      identifyBuild(followerProgram(host)) !== this.build ||
      !salvageConfig(host.dataFolder, host.home, ["background"]).config.background
    );
  }

  private holdsClaim(): boolean {
    return readTextOrEmpty(followerFile(this.host.dataFolder, "claim")) === this.claim;
  }

  /** A hook spools its report and then looks for the claim, so in this order one of the two always sees the other. */
  private resign(): boolean {
    const { dataFolder } = this.host;
    rmSync(followerFile(dataFolder, "claim"), { force: true });
    if (!this.failure && hasSpooled(dataFolder)) {
      writeClaim(this.host, this.build, this.startedAtMs);
      return false;
    }
    if (this.round && !this.failure) this.saveStatuses(this.round, this.host.now(), this.follower.inputFiles);
    return true;
  }

  /** Makes a round if there is news or one is due, and hands on the notices. A failure is tried again at the next look. */
  private async look(): Promise<void> {
    const { host, follower } = this;
    const nowMs = host.now();
    try {
      touch(followerFile(host.dataFolder, "claim"), nowMs);
      const hasNewEvents = follower.hasNewEvents();
      const last = this.round;
      const round = last && !this.needsRound(last, hasNewEvents, nowMs) ? last : await this.makeRound();
      // The status line takes this file's time for that up to which all news is in.
      if (round === last && !hasNewEvents) touch(followerFile(host.dataFolder, "statuses"), nowMs);
      if (round.liveChats.some(isActive)) this.activeAtMs = nowMs;
      this.sender.update(listDestinations(follower.scope.store.config), round.notices, round.atMs);
      this.failure = undefined;
    } catch (error) {
      if (error instanceof NewerStore) throw error;
      if (!(error instanceof RebuildNeeded)) this.noteFailure(error, nowMs);
    }
    const isAtRestWithChores = nowMs - this.activeAtMs > AT_REST_MS.chores && this.choresAtMs < this.activeAtMs;
    if (follower.hasBacklog || (isAtRestWithChores && !this.failure)) this.startChores();
  }

  private needsRound({ atMs, liveChats, notices }: TimedRound, hasNewEvents: boolean, nowMs: number): boolean {
    const { dataFolder } = this.host;
    const isRunning = liveChats.some(({ status }) => status.isRunning && status.state !== "needs-input");
    // Hooks wake the follower for whatever matters. What they leave to it is one more call of a turn that is running.
    const active = liveChats.filter(isActive);
    const isRoutine =
      active.length > 0 && active.every(({ chat, status }) => chat.signals.length > 0 && isBusyState(status.state));
    return (
      (hasNewEvents && (!isRoutine || nowMs - atMs >= ROUND_EVERY_MS.withRoutineEvents)) ||
      this.failure !== undefined ||
      modifiedAtMs(followerFile(dataFolder, "wake")) !== this.wakeSeenMs ||
      Math.abs(nowMs - atMs) >= ROUND_EVERY_MS[isRunning ? "running" : "otherwise"] ||
      nowMs >= this.sender.nextDueMs(notices, atMs) ||
      !existsSync(followerFile(dataFolder, "statuses")) ||
      this.follower.hasOtherChanges() ||
      hasAnyMovedOn(active, this.host, nowMs)
    );
  }

  private async makeRound(): Promise<TimedRound> {
    const { host, follower } = this;
    const startedAtMs = host.now();
    this.wakeSeenMs = modifiedAtMs(followerFile(host.dataFolder, "wake"));
    clearSetupLeftovers(host);
    try {
      await follower.catchUp();
      const scope = { ...follower.scope, nowMs: host.now() };
      this.round = { ...(await makeRound(scope, { withWindows: !follower.hasBacklog })), atMs: startedAtMs };
    } finally {
      await follower.closeStore();
    }
    this.saveStatuses(this.round, startedAtMs);
    return this.round;
  }

  private saveStatuses({ liveChats }: Round, asOfMs: number, heldUntilChangeIn?: readonly string[]): void {
    saveStatuses(this.host.dataFolder, { chats: listShownStatuses(liveChats, asOfMs), heldUntilChangeIn }, asOfMs);
  }

  private pauseMs(): number {
    const dueInMs = this.round
      ? this.sender.nextDueMs(this.round.notices, this.round.atMs) - this.host.now()
      : Infinity;
    return LOOK_EVERY_MS[dueInMs < 2 * MINUTE_MS && !this.failure ? "beforeNotice" : "usual"];
  }

  /** Someone who relies on notices must hear that none can come. */
  private noteFailure(error: unknown, nowMs: number): void {
    const { host } = this;
    if (!this.holdsClaim()) return;
    const problem = explainFailure(error, this.host)?.message ?? explainError(error);
    this.failure ??= { sinceMs: nowMs };
    const lastedMs = nowMs - this.failure.sinceMs;
    if (problem !== this.failure.logged && (!isBusy(error) || lastedMs >= FAILING_MS.logged) && !this.chores) {
      logFailure(this.host, "follower", problem);
      this.failure.logged = problem;
    }
    // With no round to go by, the hooks' wakes are the only sign that chats are at work.
    this.activeAtMs = Math.max(this.activeAtMs, modifiedAtMs(followerFile(host.dataFolder, "wake")));
    const isTold = lastedMs >= FAILING_MS.told && !this.chores;
    const notices = isTold ? [{ ...failureNotice(host, "in the background", problem), isPassing: true as const }] : [];
    this.sender.update(listDestinations(salvageConfig(host.dataFolder, host.home).config), notices, nowMs);
  }

  private startChores(): void {
    const nowMs = this.host.now();
    // Chores that fail leave their backlog, and must not be started again and again.
    if (this.chores || nowMs - this.choresAtMs < MINUTE_MS) return;
    this.choresAtMs = nowMs;
    const finish = (): void => {
      this.chores = undefined;
      this.follower.hasBacklog = false;
      this.round = undefined;
      this.pause.abort();
    };
    this.chores = spawn(process.execPath, [followerProgram(this.host), MAINTENANCE_ARGUMENT], {
      stdio: "ignore",
      windowsHide: true,
    })
      .on("error", finish)
      .on("exit", finish);
  }

  /** Undefined where the system has no watch to give. The follower then finds a wake at its next look. */
  private watchForWakes(): FSWatcher | undefined {
    const wakeFile = followerFile(this.host.dataFolder, "wake");
    try {
      const watcher = watch(dirname(wakeFile), (_, name) => {
        if (name === basename(wakeFile)) this.pause.abort();
      });
      return watcher.on("error", () => watcher.close());
    } catch {
      return undefined;
    }
  }
}

function touch(path: string, atMs: number): void {
  utimesSync(path, new Date(atMs), new Date(atMs));
}

function isActive({ status }: LiveChat): boolean {
  return status.isCurrent && (isBusyState(status.state) || status.state === "needs-input");
}

/** A status also changes with no new event: when a process goes, or time runs out. */
function hasAnyMovedOn(liveChats: readonly LiveChat[], host: Host, nowMs: number): boolean {
  if (liveChats.length === 0) return false;
  const processes = listAgentProcesses(host);
  return liveChats.some(({ chat, status }) => {
    const { state, isSilent } = computeProgress(chat, processes.get(chat.id), nowMs, status.written);
    return state !== status.state || isSilent !== status.isSilent;
  });
}
