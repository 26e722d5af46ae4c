/** Sends each notice once to each destination, and retries after a failure. */

import { DAY_MS, MINUTE_MS, SECOND_MS } from "../../core/time/durations.js";
import { explainError } from "../../platform/errors.js";
import type { Delivery } from "../../platform/notify.js";
import { salvageConfig } from "../config/file.js";
import type { Host } from "../host.js";
import type { Scope } from "../scope/scope.js";
import { type Destination, listDestinations, type Notice } from "./destinations.js";
import { addToOutbox, deliver, dropNotices, listWaiting, tidyOutbox, type WaitingNotice } from "./outbox.js";

type SendOptions = {
  /** For a caller that calls again and again: wait longer after each failure before the next try. */
  readonly pacesRetries?: boolean;
  /**
   * Returns the notices that are true right now. While one notice is being sent, the next may become needless, as when
   * the user answers the question that it is about.
   */
  readonly listLatest?: () => readonly Notice[];
};

/** The wait before a failed notice is tried again, which doubles with each failure. */
const RETRY_AFTER_MS = { first: 5 * SECOND_MS, longest: 5 * MINUTE_MS };

/**
 * Sends the notices that are new, and those that could not be sent before. Failures go to `host.warn`, and are not
 * thrown.
 */
export async function sendNotices(
  host: Host,
  destinations: readonly Destination[],
  notices: readonly Notice[],
  options: SendOptions = {},
): Promise<void> {
  // A destination that is slow must not hold up the others.
  await Promise.all(destinations.map((destination) => sendTo(host, destination, notices, options)));
}

/** Sends one notice. Undefined if the notice no longer needs sending. */
type Send = () => Promise<Delivery | undefined>;

async function sendTo(
  host: Host,
  destination: Destination,
  notices: readonly Notice[],
  options: SendOptions,
): Promise<void> {
  let sends: Send[];
  try {
    sends = planSendsFromOutbox(host, destination, notices, options);
  } catch (error) {
    host.warn(`cannot record which notices were sent, so some may repeat: ${explainError(error)}`);
    sends = planSendsWithoutOutbox(host, destination, notices, options);
  }

  for (const send of sends) {
    const delivery = await send().catch((error): Delivery => ({ outcome: "failed", problem: explainError(error) }));
    if (delivery?.outcome === "failed") {
      host.warn(`a notification was not sent, and will be tried again: ${delivery.problem}`);
    }
    if (delivery?.outcome === "unsure") host.warn(`a notification may not have arrived: ${delivery.problem}`);
  }
}

/** Brings the outbox up to date, and returns a send for each notice that waits there for this destination. */
function planSendsFromOutbox(
  host: Host,
  destination: Destination,
  notices: readonly Notice[],
  { pacesRetries, listLatest = () => notices }: SendOptions,
): Send[] {
  const { setting } = destination;
  const wanted = listWanted(destination, notices);
  const isStillTrue = ({ isTransient, key }: Notice): boolean =>
    !isTransient || listLatest().some((notice) => notice.key === key);
  addToOutbox(host, setting, wanted);
  tidyOutbox(host);
  dropNotices(host.dataFolder, (waiting) => waiting.destination === setting && !isStillTrue(waiting));

  const due = listWaiting(host.dataFolder).filter(
    (waiting) => waiting.destination === setting && (!pacesRetries || computeNextTryMs(waiting) <= host.now()),
  );
  const wantedByKey = new Map(wanted.map((notice) => [notice.key, notice]));
  return due.map((waiting) => async () => {
    if (!isStillTrue(waiting)) return undefined;
    // The present form of a notice is preferred, because a duration in the stored message has gone stale.
    const notice = wantedByKey.get(waiting.key) ?? waiting;
    return deliver(host, waiting, () => destination.send(notice, host));
  });
}

/** The destination and key of each notice that this process has sent while the outbox could not be written. */
const sentWithoutOutbox = new Set<string>();

/**
 * Used when the outbox cannot be written, as on a full disk. Sending a notice twice is better than not sending it. For
 * a caller that calls repeatedly, the notices are remembered in memory, so that each is sent only once.
 */
function planSendsWithoutOutbox(
  host: Host,
  destination: Destination,
  notices: readonly Notice[],
  { pacesRetries }: SendOptions,
): Send[] {
  const sends: Send[] = [];
  for (const notice of listWanted(destination, notices)) {
    if (pacesRetries) {
      const id = `${destination.setting} ${notice.key}`;
      if (sentWithoutOutbox.has(id)) continue;
      sentWithoutOutbox.add(id);
    }
    sends.push(() => destination.send(notice, host));
  }
  return sends;
}

function listWanted({ takesDone }: Destination, notices: readonly Notice[]): Notice[] {
  return notices.filter(({ kind }) => takesDone || kind !== "done");
}

function computeNextTryMs({ failures = 0, failedAtMs }: WaitingNotice): number {
  if (failedAtMs === undefined) return 0;
  return failedAtMs + Math.min(RETRY_AFTER_MS.first * 2 ** (failures - 1), RETRY_AFTER_MS.longest);
}

/** After the machine wakes, an agent has this long to show that it is alive before its silence is notified. */
const WAKING_MS = 5 * MINUTE_MS;
/** Two updates further apart than this show that the machine has slept, or the process was suspended. */
const LONGEST_PAUSE_MS = MINUTE_MS;

/** The keys of the notices that a destination was last given, and when. `sending` is set until they have been sent. */
type Batch = { readonly keys: string; readonly atMs: number; sending?: Promise<void> };

/**
 * Sends notices for a long-running process. It delays those that may yet prove needless, and never makes its caller
 * wait.
 */
export class NoticeSender {
  private updatedAtMs: number | undefined;
  private due: readonly Notice[] = [];
  private wokeAtMs = -Infinity;
  /** When `update` was first given each of the current notices, by the notice's key. */
  private firstSeenMs = new Map<string, number>();
  private readonly lastBatches = new Map<Destination["setting"], Batch>();

  constructor(private readonly host: Host) {}

  /** To be called at least every few seconds, with every notice that was true at `asOfMs`. */
  update(destinations: readonly Destination[], notices: readonly Notice[], asOfMs: number): void {
    const nowMs = this.host.systemNow();
    const hasSlept = this.updatedAtMs !== undefined && nowMs - this.updatedAtMs > LONGEST_PAUSE_MS;
    if (hasSlept) this.wokeAtMs = this.host.now();
    this.updatedAtMs = nowMs;
    this.firstSeenMs = new Map(notices.map(({ key }) => [key, this.firstSeenMs.get(key) ?? asOfMs]));
    this.due = notices.filter((notice) => this.dueAtMs(notice) <= asOfMs);
    for (const destination of destinations) this.startBatch(destination, nowMs);
  }

  /**
   * When the first of the delayed notices falls due, or Infinity if there is none. The caller must call `update` again
   * then.
   */
  nextDueMs(notices: readonly Notice[], asOfMs: number): number {
    const dueTimesMs = notices.map((notice) => this.dueAtMs(notice));
    return Math.min(...dueTimesMs.filter((dueAtMs) => dueAtMs > asOfMs));
  }

  /** Waits for the notices that are being sent. */
  async finish(): Promise<void> {
    await Promise.all([...this.lastBatches.values()].map(({ sending }) => sending));
  }

  /**
   * Starts sending the due notices to a destination. Does nothing while an earlier batch is still being sent there, or
   * if the same notices were tried too recently for a retry.
   */
  private startBatch(destination: Destination, nowMs: number): void {
    const keys = this.due.map(({ key }) => key).join();
    const last = this.lastBatches.get(destination.setting);
    if (last?.sending) return;
    if (last?.keys === keys && nowMs - last.atMs < RETRY_AFTER_MS.first) return;

    const batch: Batch = { keys, atMs: nowMs };
    const options = { pacesRetries: true, listLatest: () => this.due };
    batch.sending = sendNotices(this.host, [destination], this.due, options).finally(() => {
      batch.sending = undefined;
    });
    this.lastBatches.set(destination.setting, batch);
  }

  private dueAtMs({ key, notBeforeMs = 0, holdMs, restsOnSilence }: Notice): number {
    const heldUntilMs = holdMs ? (this.firstSeenMs.get(key) ?? this.host.now()) + holdMs : 0;
    const awakeAtMs = restsOnSilence ? this.wokeAtMs + WAKING_MS : 0;
    return Math.max(notBeforeMs, heldUntilMs, awakeAtMs);
  }
}

/**
 * Notifies the user that one of nem's unattended commands cannot work. The notice is sent even if the config has a
 * mistake.
 */
export async function notifyOfFailure(host: Host, command: string, problem: string): Promise<void> {
  const { config } = salvageConfig(host.dataFolder, host.home);
  await sendNotices(host, listDestinations(config), [await makeFailureNotice(host, command, problem)]);
}

/** Makes the notice of nem's own failure. Its key includes the day, so a lasting failure is notified once a day. */
export async function makeFailureNotice(host: Host, command: string, problem: string): Promise<Notice> {
  const wording = await host.loadWording();
  const text = wording.describeNotice({ type: "own-failure", command, problem });
  const day = Math.floor(host.systemNow() / DAY_MS);
  return { key: `${text.message} ${day}`, kind: "failed", chat: null, project: null, ...text };
}

/** Drops the waiting notices about a project or a chat that was excluded or forgotten after they were queued. */
export function dropHiddenNotices({ host, history, isDemo }: Scope): void {
  if (isDemo) return;
  dropNotices(host.dataFolder, ({ chat, project, isTransient }) => {
    // A transient notice is dropped anyway, as soon as its chat has left the board.
    if (isTransient || project === null) return false;
    return chat === null ? !history.projectsByName.has(project) : !history.chats.some(({ id }) => id === chat);
  });
}
