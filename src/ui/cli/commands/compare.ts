import { compareReport } from "../../../app/compare/compare.js";
import { renderComparison } from "../../render/compare.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, present } from "../present.js";

export default defineCommand(compareReport, {
  options: JSON_OPTION,
  examples: {
    "nem compare --by model --between opus-4-5 opus-4-6": "Is the new model slower?",
    "nem compare . --at 2026-03-09": "Has this project become slower since then?",
  },
  async run(context, args) {
    present(context, args, await compareReport.run(context, args), renderComparison);
  },
});
