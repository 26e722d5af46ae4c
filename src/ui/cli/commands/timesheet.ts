import { extname } from "node:path";
import { loadConfig } from "../../../app/config-file.js";
import { timesheetReport } from "../../../app/timesheet/timesheet.js";
import { printable } from "../../../core/printable.js";
import { UsageError } from "../../../platform/errors.js";
import { toJson } from "../../render/text.js";
import type { TimesheetFormatName } from "../../render/timesheet/formats.js";
import { TIMESHEET_FORMAT_NAMES, TIMESHEET_FORMATS, listFileRemarks } from "../../render/timesheet/formats.js";
import { renderTimesheet } from "../../render/timesheet/screen.js";
import { explainEmptyReport } from "../../words/empty.js";
import { defineCommand } from "../command.js";
import { openOutput } from "../output.js";
import { DEMO_LABEL, JSON_OPTION, LIST_OPTIONS, readLimit, present } from "../present.js";

const BY_EXTENSION: Readonly<Record<string, TimesheetFormatName>> = { ".csv": "csv", ".md": "markdown", ".ics": "ics" };
/** Any month fits. */
const WEEKS_SHOWN = 6;

export default defineCommand(timesheetReport, {
  options: {
    format: { choices: TIMESHEET_FORMAT_NAMES, describe: "Write a file for an invoice or a time tracker" },
    out: { describe: "A file, in place of standard output. A .csv, .md or .ics needs no --format" },
    ...LIST_OPTIONS,
    ...JSON_OPTION,
  },
  examples: {
    "nem timesheet --period last-week": "Every project, day by day",
    "nem timesheet Acme --period last-month --round 15m --out acme.md": "One client's hours, for an invoice",
  },
  async run(context, args) {
    const { json, out } = args;
    if (json && args.format) throw new UsageError("--format cannot be combined with --json");
    const name = args.format ?? (json ? undefined : BY_EXTENSION[extname(out ?? "").toLowerCase()]);
    if (out !== undefined && !name && !json)
      throw new UsageError(`say what --out (${out}) is to hold: --format ${TIMESHEET_FORMAT_NAMES.join(", ")}, or --json`);
    const [limit, write] = [readLimit(args) ?? WEEKS_SHOWN, await openOutput(context, out)];
    const answer = await timesheetReport.run(context, args);
    const { data: sheet, scope } = answer;
    if (!name)
      return out === undefined ? present(context, args, answer, renderTimesheet, limit) : write([`${toJson(sheet)}\n`]);

    const settings = { ...loadConfig(context.dataFolder, context.home).timesheet, ...args };
    const isEmpty = sheet.entries.length === 0 && sheet.total.unattended_s === 0;
    if (isEmpty) context.note(explainEmptyReport(scope));
    await write(TIMESHEET_FORMATS[name].write(sheet, scope, settings));
    if (out !== undefined && out !== "-") context.note(`Wrote ${printable(out)}`);
    if (scope.isDemo) context.note(DEMO_LABEL);
    if (!isEmpty) context.note(listFileRemarks(sheet, name, settings).join("\n"));
  },
});
