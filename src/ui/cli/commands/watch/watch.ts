import { setTimeout as sleep } from "node:timers/promises";
import { loadConfig } from "../../../../app/config/file.js";
import { type Board, boardReport } from "../../../../app/live/board.js";
import { type BoardWithNotices, readBoard, streamBoards } from "../../../../app/live/board-feed.js";
import { DESKTOP, listDestinations } from "../../../../app/notify/destinations.js";
import { NoticeSender, sendNotices } from "../../../../app/notify/notify.js";
import { withScope } from "../../../../app/scope/open-scope.js";
import type { Answer } from "../../../../app/scope/report.js";
import { printable } from "../../../../core/printable.js";
import { notifyDesktop } from "../../../../platform/notify.js";
import { toJson } from "../../../shared/files/json.js";
import { describeNeed, needsUser } from "../../../shared/labels/board.js";
import { defineCommand } from "../../command.js";
import type { Context } from "../../context.js";
import { JSON_OPTION, LIST_OPTIONS, present } from "../../present.js";
import { createView } from "../../terminal/view.js";
import { renderBoard } from "./board.js";
import { BoardScreen } from "./screen.js";

export default defineCommand(boardReport, {
  options: {
    once: { flag: true, describe: "Print the board and exit" },
    bell: { flag: true, describe: "Ring when a chat starts to need you" },
    notify: { flag: true, describe: "Tell you then, on the desktop and wherever notices go" },
    all: LIST_OPTIONS.all,
    ...JSON_OPTION,
  },
  examples: {
    "nem watch --bell": "Keep it open in a corner",
    "nem watch --once --notify": "From cron: tell each new thing once",
  },
  async run(context, args) {
    if (!args.once && !args.demo && !args.all) return watchBoard(context, streamBoards(context, args), args);
    const answer = await withScope(context, args, readBoard);
    present(
      context,
      args,
      answer,
      (data, view) =>
        (data.chats.length + data.stalls.length + data.limits.length > 0 || !view.noHistory) && renderBoard(data, view),
    );
    if (!args.notify || args.demo) return;
    const destinations = listDestinations(loadConfig(context.dataFolder, context.home));
    // With no place set, the desktop hears of what goes wrong, and not of every turn that ends.
    await sendNotices(
      context,
      destinations.length > 0 ? destinations : [{ ...DESKTOP, takesDone: false }],
      answer.notices,
    );
  },
});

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
