import { sqlQuery } from "../../../app/sql.js";
import { UsageError } from "../../../platform/errors.js";
import { csvChunks } from "../../render/csv.js";
import { renderRows, rowsToJson } from "../../render/rows.js";
import { defineCommand } from "../command.js";
import { openOutput } from "../output.js";
import { DEMO_LABEL, JSON_OPTION, LIST_OPTIONS, readLimit } from "../present.js";

export default defineCommand(sqlQuery, {
  options: {
    csv: { flag: true, describe: "Print CSV" },
    out: { describe: "Write CSV, or JSON, to this file" },
    ...JSON_OPTION,
    ...LIST_OPTIONS,
  },
  examples: { 'nem sql "select project, sum(active_s) / 3600 as hours from nem_chats group by 1"': "Hours by project" },
  async run(context, args) {
    if (args.csv && args.json) throw new UsageError("--csv cannot be combined with --json");
    const [limit, write] = [readLimit(args) ?? 100, await openOutput(context, args.out)];
    const { columns, rows } = await sqlQuery.run(context, args);
    if (args.demo) context.note(DEMO_LABEL);
    if (args.json) await write([`${rowsToJson(rows)}\n`]);
    else if (args.csv || args.out !== undefined) await write(csvChunks(columns, rows));
    else context.print(renderRows(columns, rows, { terminal: context.terminal(), limit }));
  },
});
