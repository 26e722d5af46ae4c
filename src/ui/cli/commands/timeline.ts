import { timelineReport } from "../../../app/timeline.js";
import { renderTimeline } from "../../render/timeline.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, readLimit, present } from "../present.js";

export default defineCommand(timelineReport, {
  options: { ...LIST_OPTIONS, ...JSON_OPTION },
  examples: {
    "nem timeline api --since 7d": "A project's week, hour by hour",
    "nem timeline 3f2a9c1e": "One chat's turns",
  },
  async run(context, args) {
    const [limit, answer] = [readLimit(args), await timelineReport.run(context, args)];
    present(context, args, answer, renderTimeline, limit ?? (answer.scope.isOneChat ? 30 : 12));
  },
});
