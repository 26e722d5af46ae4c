import { profileReport } from "../../../app/profile/profile.js";
import { renderProfile } from "../../render/profile.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, readLimit, present } from "../present.js";

export default defineCommand(profileReport, {
  options: { ...LIST_OPTIONS, ...JSON_OPTION },
  examples: {
    "nem profile . --since 30d": "This project's last month",
    "nem profile 3f2a9c1e": "Each turn of one chat",
  },
  async run(context, args) {
    const [limit, answer] = [readLimit(args), await profileReport.run(context, args)];
    present(context, args, answer, renderProfile, limit ?? (answer.scope.isOneChat ? 30 : args.by ? 12 : 5));
  },
});
