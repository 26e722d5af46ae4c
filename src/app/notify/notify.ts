/** Sends each notice once to each destination. */

import { DAY_MS, MINUTE_MS, SECOND_MS } from "../../core/time/durations.js";
import { explainError, Failure } from "../../platform/errors.js";
import type { Delivery } from "../../platform/notify.js";
import { salvageConfig } from "../config/file.js";
import type { Config } from "../config/settings.js";
import type { Host } from "../host.js";
import { selectFollowerVariables } from "../host.js";
import type { Scope } from "../scope/scope.js";
import type { Notice } from "./destinations.js";
import { type Destination, listDestinations } from "./destinations.js";
import { addToOutbox, deliver, dropNotices, listWaiting, tidyOutbox, type WaitingNotice } from "./outbox.js";

type SendOptions = {
  /** For a caller that comes again and again: wait longer after each failure. */
  readonly pacesRetries?: boolean;
  /** The notices as they are by now. Behind a slow one, a request may have been answered before its turn comes. */
  readonly latest?: () => readonly Notice[];
};

const RETRY = { firstMs: 5 * SECOND_MS, longestMs: 5 * MINUTE_MS };

/** Tells each of these once, and tries again whatever could not be told before. It never fails: the host is warned. */
export async function sendNotices(
  host: Host,
  destinations: readonly Destination[],
  notices: readonly Notice[],
  options: SendOptions = {},
): Promise<void> {
  // A destination that is slow must not hold up the others.
  await Promise.all(destinations.map((destination) => sendTo(host, destination, notices, options)));
}

async function sendTo(
  host: Host,
  destination: Destination,
  all: readonly Notice[],
  options: SendOptions,
): Promise<void> {
  const { setting } = destination;
  const notices = all.filter(({ kind }) => kind !== "done" || destination.takesDone);
  const current = new Map(notices.map((notice) => [notice.key, notice]));
  const isStillTrue = ({ isPassing, key }: Notice): boolean =>
    !isPassing || (options.latest?.() ?? all).some((notice) => notice.key === key);
  let tries: (() => Promise<Delivery | undefined>)[];
  try {
    addToOutbox(host, setting, notices);
    tidyOutbox(host);
    dropNotices(host.dataFolder, (old) => old.destination === setting && !isStillTrue(old));
    tries = listWaiting(host.dataFolder)
      .filter((notice) => notice.destination === setting && (!options.pacesRetries || nextTryMs(notice) <= host.now()))
      .map(
        (notice) => async () =>
          isStillTrue(notice)
            ? deliver(host, notice, () => destination.send(current.get(notice.key) ?? notice, host))
            : undefined,
      );
  } catch (error) {
    host.warn(`what has been told cannot be noted: ${explainError(error)}`);
    // To be told twice is better than never, but not by a caller that would tell it again and again.
    tries = notices
      .filter((notice) => !options.pacesRetries || isFirstTry(destination, notice))
      .map((notice) => () => destination.send(notice, host));
  }

  for (const attempt of tries) {
    const delivery = await attempt().catch((error): Delivery => ({ outcome: "failed", problem: explainError(error) }));
    if (delivery?.outcome === "failed")
      host.warn(`a notification was not sent, and will be tried again: ${delivery.problem}`);
    if (delivery?.outcome === "unsure") host.warn(`a notification may not have arrived: ${delivery.problem}`);
  }
}

/** What this process has told while the outbox could not be written, as on a full disk. */
const toldWithoutOutbox = new Set<string>();

function isFirstTry({ setting }: Destination, { key }: Notice): boolean {
  const isFirst = !toldWithoutOutbox.has(`${setting} ${key}`);
  toldWithoutOutbox.add(`${setting} ${key}`);
  return isFirst;
}

function nextTryMs({ failures = 0, failedAtMs }: WaitingNotice): number {
  return failedAtMs === undefined ? 0 : failedAtMs + Math.min(RETRY.firstMs * 2 ** (failures - 1), RETRY.longestMs);
}

/** After the machine wakes, an agent has this long to show that it is alive. */
const WAKING_MS = 5 * MINUTE_MS;
/** Two calls further apart than this show that the machine has slept, or the process was suspended. */
const LONGEST_PAUSE_MS = MINUTE_MS;

/** The notices that a destination was last given, and when. `work` is set while they are being sent. */
type Pass = { readonly keys: string; readonly atMs: number; work?: Promise<void> };

/** Sends notices for a follower that stays. It holds back what may yet prove needless, and never makes its caller wait. */
export class NoticeSender {
  private calledAtMs: number | undefined;
  private due: readonly Notice[] = [];
  private wokeAtMs = -Infinity;
  /** When each of the present notices was first given, by its key. */
  private firstSeenMs = new Map<string, number>();
  private readonly passes = new Map<Destination["setting"], Pass>();

  constructor(private readonly host: Host) {}

  /** Call it at least every few seconds, with all that is worth telling as of `asOfMs`. */
  update(destinations: readonly Destination[], notices: readonly Notice[], asOfMs: number): void {
    const nowMs = this.host.systemNow();
    if (nowMs - (this.calledAtMs ?? nowMs) > LONGEST_PAUSE_MS) this.wokeAtMs = this.host.now();
    this.calledAtMs = nowMs;
    this.firstSeenMs = new Map(notices.map(({ key }) => [key, this.firstSeenMs.get(key) ?? asOfMs]));

    const due = notices.filter((notice) => this.dueAtMs(notice) <= asOfMs);
    this.due = due;
    const keys = due.map(({ key }) => key).join();
    for (const destination of destinations) {
      const last = this.passes.get(destination.setting);
      if (last && (last.work || (last.keys === keys && nowMs - last.atMs < RETRY.firstMs))) continue;
      const pass: Pass = { keys, atMs: nowMs };
      pass.work = sendNotices(this.host, [destination], due, { pacesRetries: true, latest: () => this.due }).finally(
        () => {
          pass.work = undefined;
        },
      );
      this.passes.set(destination.setting, pass);
    }
  }

  /** When the first of the notices that are held back falls due. Its caller must look again then. */
  nextDueMs(notices: readonly Notice[], asOfMs: number): number {
    return Math.min(...notices.map((notice) => this.dueAtMs(notice)).filter((dueAtMs) => dueAtMs > asOfMs));
  }

  /** Waits for what is being sent. */
  async finish(): Promise<void> {
    await Promise.all([...this.passes.values()].map(({ work }) => work));
  }

  private dueAtMs({ key, notBeforeMs = 0, holdMs, restsOnSilence }: Notice): number {
    const heldUntilMs = holdMs ? (this.firstSeenMs.get(key) ?? this.host.now()) + holdMs : 0;
    return Math.max(notBeforeMs, heldUntilMs, restsOnSilence ? this.wokeAtMs + WAKING_MS : 0);
  }
}

/** For a command that nobody watches, and that cannot do its job. It is told also under a config that is refused. */
export async function notifyOfFailure(host: Host, job: string, problem: string): Promise<void> {
  const destinations = listDestinations(salvageConfig(host.dataFolder, host.home).config);
  await sendNotices(host, destinations, [failureNotice(host, job, problem)]);
}

/** It is new once a day. */
export function failureNotice(host: Host, job: string, problem: string): Notice {
  const message = `nem ${job} cannot do its job: ${problem}`;
  const key = `${message} ${Math.floor(host.systemNow() / DAY_MS)}`;
  // The problem may quote the config, or name a folder.
  const untitledMessage = `nem ${job} cannot do its job. Run \`nem doctor\`.`;
  return { key, kind: "failed", chat: null, project: null, message, untitledMessage };
}

/** Takes back what still waits to be told of a project or a chat that has been excluded or forgotten since. */
export function dropHiddenNotices({ host, history, isDemo }: Scope): void {
  if (isDemo) return;
  dropNotices(host.dataFolder, ({ chat, project, isPassing }) => {
    if (isPassing || project === null) return false;
    return chat === null ? !history.projectsByName.has(project) : !history.chats.some(({ id }) => id === chat);
  });
}

export type NotifyHealth = {
  /** The program of `notify_command`. */
  readonly program: string | null;
  readonly destinations: readonly DestinationHealth[];
  /** How many notices could not be told yet, and why the last could not. */
  readonly waiting: number;
  readonly problem: string | null;
  readonly test: "sent" | "failed" | null;
};

/** `problem` is that of the test message, if one was sent. */
export type DestinationHealth = Pick<Destination, "setting" | "target"> & { readonly problem: string | null };

const TEST = { kind: "test", chat: null, project: null, message: "A test from nem doctor." };

export async function checkNotifying(host: Host, config: Config, sendsTest: boolean): Promise<NotifyHealth> {
  const set = listDestinations(config);
  if (sendsTest && set.length === 0) {
    throw new Failure(
      "notices have nowhere to go. Set notify_url, notify_desktop or notify_command, as in: nem config notify_desktop true",
    );
  }
  // A command that needs a variable of the shell's would pass the test, and then fail in the follower.
  const environment = config.background ? { ...host, variables: selectFollowerVariables(host) } : host;
  const destinations = await Promise.all(
    set.map(async ({ setting, target, send }) => {
      const problem = sendsTest ? (await send(TEST, environment)).problem : undefined;
      return { setting, target, problem: problem ?? null };
    }),
  );
  const waiting = listWaiting(host.dataFolder).filter((notice) =>
    set.some(({ setting }) => setting === notice.destination),
  );
  const testProblem = destinations.find(({ problem }) => problem)?.problem;
  return {
    program: config.notifyCommand?.[0] ?? null,
    destinations,
    waiting: waiting.length,
    problem: testProblem ?? waiting.findLast(({ problem }) => problem)?.problem ?? null,
    test: sendsTest ? (testProblem ? "failed" : "sent") : null,
  };
}
