import { exportRows } from "../../../app/export.js";
import { csvChunks, jsonChunks } from "../../render/csv.js";
import { command } from "../command.js";
import { outputTo } from "../output.js";
import { DEMO_LABEL, JSON_OPTION } from "../present.js";

export default command(exportRows, {
  options: { out: { describe: "A file, in place of standard output" }, ...JSON_OPTION },
  examples: { "nem export --kind turns --out turns.csv": "Every turn, for a spreadsheet" },
  async run(context, args) {
    const write = await outputTo(context, args.out);
    const { columns, rows } = await exportRows.run(context, args);
    if (args.demo) context.note(DEMO_LABEL);
    await write((args.json ? jsonChunks : csvChunks)(columns, rows));
  },
});
