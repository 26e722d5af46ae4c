import { setTimeout as sleep } from "node:timers/promises";
import { livePlaces } from "../../app/ingest/hook-reports.js";
import { importPlaces } from "../../app/ingest/import-files.js";
import { type Board, board } from "../../app/live/board.js";
import { loadHistory } from "../../app/scope/history.js";
import type { Scope } from "../../app/scope/scope.js";
import { retarget } from "../../app/scope/target.js";
import { notifyDesktop, Screen } from "../../platform/screen.js";
import { clientStatuses } from "../../sources/claude-code/processes.js";
import { changeCounter } from "../../store/statements.js";
import { needsUser, renderBoard } from "../render/board.js";
import { paragraphs, printable, remark, toJson } from "../render/text.js";
import type { Context } from "./context.js";
import { viewOf } from "./scope.js";
import { usualPlaces } from "./sync.js";

export type WatchOptions = {
  readonly json?: boolean;
  readonly sync?: boolean;
  readonly bell?: boolean;
  readonly notify?: boolean;
};

const TICK_MS = 1000;
/** With nothing new, forecasts are made again this often. */
const FORECAST_EVERY_MS = 15_000;
/** The search for new chats looks at every file, so it is spaced to take at most this share of the time. */
const SEARCH_SHARE = 1 / 200;

/** Keeps the board current until the user quits. Off a terminal, it prints the board whenever a state changes. */
export async function watch(context: Context, first: Scope, options: WatchOptions): Promise<void> {
  const screen = process.stdout.isTTY && !options.json ? new Screen(process.stdout) : null;
  const stop = stopOnQuit(screen !== null);
  const feed = new BoardFeed(context, first, options.sync !== false);
  let footer = "q quits";
  let before: Board | undefined;
  const draw = (): void => {
    const limit = Math.max(1, (process.stdout.rows || Infinity) - (before?.stalls.length ? 12 : 7));
    const view = viewOf(context, { ...feed.scope, nowMs: context.now() }, limit);
    if (before) screen?.draw(paragraphs(renderBoard(before, view), remark(view.terminal, footer)));
  };
  process.stdout.on("resize", draw);
  try {
    while (!stop.aborted) {
      const now = await feed.next();
      for (const news of before ? newsOf(before, now) : []) {
        if (options.bell) (screen ? process.stdout : process.stderr).write("\u0007");
        if (!options.notify) continue;
        notifyDesktop(printable(news), (program) => {
          footer = `q quits · no notification was sent: ${program} failed or is missing`;
        });
      }
      if (!screen && (!before || statesOf(before) !== statesOf(now))) {
        context.print(options.json ? toJson(now, 0) : `${renderBoard(now, viewOf(context, feed.scope))}\n`);
      }
      before = now;
      draw();
      await sleep(TICK_MS, undefined, { signal: stop }).catch(() => undefined);
    }
  } finally {
    process.stdout.off("resize", draw);
    screen?.close();
    if (process.stdin.isTTY) process.stdin.setRawMode(false).unref();
  }
}

function stopOnQuit(readsKeys: boolean): AbortSignal {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => stop.abort());
  if (readsKeys && process.stdin.isTTY) {
    // In raw mode, Ctrl-C and Ctrl-D arrive as keys.
    const quitKeys = ["q", "Q", "\u0003", "\u0004"];
    process.stdin.setRawMode(true).on("data", (keys) => quitKeys.some((key) => keys.includes(key)) && stop.abort());
  }
  return stop.signal;
}

function statesOf({ chats, stalls }: Board): string {
  const states = chats.map(({ chat, file, state, unusual }) => `${chat ?? file} ${state} ${unusual}`);
  return [...states.sort(), stalls.length].join();
}

/** What has come to need the user, in words. */
function newsOf(before: Board, now: Board): string[] {
  const died = now.stalls.filter(({ chat, at }) => !before.stalls.some((old) => old.chat === chat && old.at === at));
  return [
    ...newlyInNeed(before, now).map(
      ({ project, state }) => `${project ?? "A chat"} ${state === "ready" ? "is ready" : "needs input"}`,
    ),
    ...died.map(({ project }) => `A run in ${project} has died`),
  ];
}

/** A chat that has only just been opened is ready too, but that is no news. */
function newlyInNeed(before: Board, now: Board): Board["chats"] {
  return now.chats.filter(needsUser).filter((row) => {
    const old = before.chats.find(({ chat, file }) => (chat ?? file) === (row.chat ?? row.file));
    return old
      ? old.state !== row.state || (old.since !== row.since && row.state === "ready")
      : row.state === "needs-input";
  });
}

/** Gives the board, doing as little as it can while nothing happens. */
class BoardFeed {
  private latest: { board: Board; version: string; atMs: number } | undefined;
  private counter = "";
  private searchAtMs = 0;

  constructor(
    private readonly context: Context,
    public scope: Scope,
    private readonly syncs: boolean,
  ) {}

  async next(): Promise<Board> {
    const { db, config } = this.scope.history;
    const nowMs = this.context.now();
    if (this.syncs) await this.catchUp(nowMs);
    const [counter, clients] = [await changeCounter(db), clientStatuses(this.context)];
    const history = counter === this.counter ? this.scope.history : await loadHistory(db, config);
    this.counter = counter;
    this.scope = { ...this.scope, history, target: retarget(this.scope.target, history), nowMs };
    const version = counter + JSON.stringify([...clients]);
    if (this.latest?.version !== version || Math.abs(nowMs - this.latest.atMs) >= FORECAST_EVERY_MS) {
      this.latest = { board: await board(this.scope, clients), version, atMs: nowMs };
    }
    return this.latest.board;
  }

  private async catchUp(nowMs: number): Promise<void> {
    const { db, config } = this.scope.history;
    await importPlaces(db, await livePlaces(db, this.context.dataFolder, config, nowMs), { config });
    const startedAtMs = performance.now();
    if (startedAtMs < this.searchAtMs) return;
    const { files } = await importPlaces(db, await usualPlaces(db, this.context), { config });
    if (files === 0) this.searchAtMs = startedAtMs + (performance.now() - startedAtMs) / SEARCH_SHARE;
  }
}
