import { estimateReport } from "../../../app/estimate/estimate.js";
import { renderEstimate } from "../../render/estimate.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, present } from "../present.js";

export default defineCommand(estimateReport, {
  options: JSON_OPTION,
  examples: {
    'nem estimate --prompt "fix the failing test"': "Before you ask",
    "nem estimate 3f2a9c1e": "That chat's running turn",
    "nem estimate api --unit chat": "A whole task in that project",
  },
  run: async (context, args) => present(context, args, await estimateReport.run(context, args), renderEstimate),
});
