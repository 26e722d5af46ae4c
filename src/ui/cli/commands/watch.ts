import { loadConfig } from "../../../app/config-file.js";
import { boardReport } from "../../../app/live/board.js";
import { streamBoards, readBoard } from "../../../app/live/board-feed.js";
import { DESKTOP, listDestinations } from "../../../app/notify/destinations.js";
import { sendNotices } from "../../../app/notify/notify.js";
import { withScope } from "../../../app/scope/open-scope.js";
import { renderBoard } from "../../render/board.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, present } from "../present.js";
import { watchBoard } from "../watching.js";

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
