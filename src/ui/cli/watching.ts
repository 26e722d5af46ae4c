import { setTimeout as sleep } from "node:timers/promises";
import { loadConfig } from "../../app/config-file.js";
import type { Board } from "../../app/live/board.js";
import type { BoardWithNotices } from "../../app/live/board-feed.js";
import { listDestinations } from "../../app/notify/destinations.js";
import { NoticeSender } from "../../app/notify/notify.js";
import type { Answer } from "../../app/scope/report.js";
import { printable } from "../../core/printable.js";
import { notifyDesktop } from "../../platform/notify.js";
import { renderBoard } from "../render/board.js";
import { describeNeed } from "../render/news.js";
import { toJson } from "../render/text.js";
import { createView } from "../render/view.js";
import { needsUser } from "../words/board.js";
import { BoardScreen } from "./board-screen.js";
import type { Context } from "./context.js";

type WatchOptions = {
  readonly json?: boolean;
  readonly bell?: boolean;
  readonly notify?: boolean;
};

const TICK_MS = 1000;

/** Keeps the board current until the user quits. Off a terminal, it prints the board whenever a state changes. */
export async function watchBoard(
  context: Context,
  feed: AsyncIterable<BoardWithNotices>,
  options: WatchOptions,
): Promise<void> {
  const { stdout, stderr } = context.streams;
  const quit = new AbortController();
  let screen: BoardScreen | undefined;
  let shown: Answer<Board> | undefined;
  const warn = (problem: string): void => (screen ? screen.say(problem) : context.warn(problem));
  const tell = teller({ ...context, warn });
  try {
    for await (const answer of feed) {
      // The first import has shown its progress by now, and could be interrupted until now.
      if (!shown) for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => quit.abort());
      if (stdout.isTTY && !options.json) screen ??= new BoardScreen(context, () => quit.abort());
      const news = shown ? newsOf(shown.data, answer.data) : [];
      if (options.bell) (screen ? stdout : stderr).write("\u0007".repeat(news.length));
      if (options.notify) tell(answer, news);
      if (!screen && (!shown || statesOf(shown.data) !== statesOf(answer.data)))
        context.print(
          options.json
            ? toJson(answer.data, 0)
            : `${renderBoard(answer.data, createView(answer.scope, context.terminal()))}\n`,
        );
      shown = answer;
      screen?.show(answer);
      await sleep(TICK_MS, undefined, { signal: quit.signal }).catch(() => undefined);
      if (quit.signal.aborted) break;
    }
  } finally {
    screen?.close();
  }
}

/** The desktop hears of each change, and each destination of each notice. The board never waits for either. */
function teller(context: Context): (board: BoardWithNotices, news: readonly string[]) => void {
  const sender = new NoticeSender(context);
  return ({ notices, scope }, news) => {
    const config = loadConfig(context.dataFolder, context.home);
    const destinations = listDestinations(config);
    // A desktop that gets the notices would hear of each thing twice.
    for (const text of config.notifyDesktop ? [] : news) {
      void notifyDesktop(printable(text), context).then(({ problem }) => {
        if (problem && destinations.length === 0) context.warn(`no notification was sent: ${problem}`);
      });
    }
    // A fixed clock would never reach the time until which a notice is held back.
    sender.update(destinations, notices, context.variables.NEM_NOW ? Infinity : scope.nowMs);
  };
}

function statesOf({ chats, stalls }: Board): string {
  const states = chats.map(({ chat, file, state, reason, unusual }) => `${chat ?? file} ${state} ${reason} ${unusual}`);
  return [...states.sort(), stalls.length].join();
}

/** What has come to need the user, in words. */
function newsOf(before: Board, now: Board): string[] {
  const died = now.stalls.filter(({ run }) => !before.stalls.some((old) => old.run === run));
  const isSilent = ({ unusual }: Board["chats"][number]): boolean => unusual === "silent";
  const silent = now.chats.filter(
    (row) => isSilent(row) && !before.chats.some((old) => old.chat === row.chat && isSilent(old)),
  );
  return [
    ...newlyInNeed(before, now).map((row) => `${row.project ?? "A chat"} ${describeNeed(row)}`),
    ...silent.map(({ project }) => `${project ?? "A chat"} is unusually silent`),
    ...died.map(({ name, project, reason }) => `${name ?? "A run"} in ${project} is a stall: ${reason}`),
  ];
}

/** A chat that has only just been opened is ready too, but that is no news. */
function newlyInNeed(before: Board, now: Board): Board["chats"] {
  return now.chats.filter(needsUser).filter((row) => {
    const old = before.chats.find(({ chat, file }) => (chat ?? file) === (row.chat ?? row.file));
    return old
      ? old.state !== row.state || (old.since !== row.since && row.state === "ready")
      : row.state === "needs-input" || row.reason === "limit" || row.reason === "error";
  });
}
