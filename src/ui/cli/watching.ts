import { setTimeout as sleep } from "node:timers/promises";
import type { Board } from "../../app/live/board.js";
import type { Answer } from "../../app/scope/report.js";
import { notifyDesktop } from "../../platform/notify.js";
import { Screen } from "../../platform/screen.js";
import { needsUser, renderBoard } from "../render/board.js";
import { whatHappened } from "../render/news.js";
import { paragraphs, printable, remark, toJson } from "../render/text.js";
import { viewOf } from "../render/view.js";
import type { Context } from "./context.js";

type WatchOptions = {
  readonly json?: boolean;
  readonly bell?: boolean;
  readonly notify?: boolean;
};

const TICK_MS = 1000;

/** Keeps the board current until the user quits. Off a terminal, it prints the board whenever a state changes. */
export async function watch(
  context: Context,
  feed: AsyncIterable<Answer<Board>>,
  options: WatchOptions,
): Promise<void> {
  const { stdout, stderr } = context.streams;
  let screen: Screen | undefined;
  let footer = "q quits";
  let shown: Answer<Board> | undefined;
  const draw = (): void => {
    if (!shown || !screen) return;
    const limit = Math.max(1, (stdout.rows || Infinity) - (shown.data.stalls.length > 0 ? 12 : 7));
    const view = viewOf({ ...shown.scope, nowMs: context.now() }, context.terminal(), limit);
    screen.draw(paragraphs(renderBoard(shown.data, view), remark(view.terminal, footer)));
  };
  let quit: Quit | undefined;
  try {
    for await (const answer of feed) {
      // The first import has shown its progress by now.
      if (stdout.isTTY && !options.json) screen ??= new Screen(stdout, draw);
      quit ??= listenForQuit(screen && context.streams.stdin);
      for (const news of shown ? newsOf(shown.data, answer.data) : []) {
        if (options.bell) (screen ? stdout : stderr).write("\u0007");
        if (!options.notify) continue;
        notifyDesktop(printable(news), (program) => {
          footer = `q quits · no notification was sent: ${program} failed or is missing`;
        });
      }
      if (!screen && (!shown || statesOf(shown.data) !== statesOf(answer.data))) {
        context.print(
          options.json
            ? toJson(answer.data, 0)
            : `${renderBoard(answer.data, viewOf(answer.scope, context.terminal()))}\n`,
        );
      }
      shown = answer;
      draw();
      await sleep(TICK_MS, undefined, { signal: quit.signal }).catch(() => undefined);
      if (quit.signal.aborted) break;
    }
  } finally {
    screen?.close();
    quit?.release();
  }
}

type Quit = { readonly signal: AbortSignal; release(): void };

/** In raw mode, Ctrl-C and Ctrl-D arrive as keys. */
const QUIT_KEYS = ["q", "Q", "\u0003", "\u0004"];

function listenForQuit(keyboard: Context["streams"]["stdin"] | undefined): Quit {
  const quit = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => quit.abort());
  keyboard?.setRawMode?.(true).on("data", (keys) => QUIT_KEYS.some((key) => keys.includes(key)) && quit.abort());
  return { signal: quit.signal, release: () => keyboard?.setRawMode?.(false).unref() };
}

function statesOf({ chats, stalls }: Board): string {
  const states = chats.map(({ chat, file, state, reason, unusual }) => `${chat ?? file} ${state} ${reason} ${unusual}`);
  return [...states.sort(), stalls.length].join();
}

/** What has come to need the user, in words. */
function newsOf(before: Board, now: Board): string[] {
  const died = now.stalls.filter(({ chat, at }) => !before.stalls.some((old) => old.chat === chat && old.at === at));
  return [
    ...newlyInNeed(before, now).map((row) => `${row.project ?? "A chat"} ${whatHappened(row)}`),
    ...died.map(({ project }) => `A run in ${project} has died`),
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
