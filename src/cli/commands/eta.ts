import { resolve } from "node:path";
import type { Argv } from "yargs";
import { UsageError } from "../../errors.js";
import { type EtaRecord, readRecord, VERSION, type Window } from "../../eta/record.js";
import { statusOf } from "../../eta/status.js";
import { chatFromEnvironment, recordPath, type Task, windowFromHistory, writeEta } from "../../eta/write.js";
import { printable, toJson } from "../../render/text.js";
import { iso } from "../../reports/units.js";
import { PHASES } from "../../timing/phases.js";
import { STATES } from "../../timing/standing.js";
import type { Context } from "../context.js";
import { HISTORY_OPTIONS, JSON_OPTION, VALUE } from "../options.js";
import { withScope } from "../scope.js";

const { demo: _demo, ...WRITE_HISTORY_OPTIONS } = HISTORY_OPTIONS;

export function register(program: Argv, context: Context): Argv {
  const show = (record: EtaRecord | { cause: string }, nowMs: number, json?: boolean): void => {
    const status = statusOf(record, nowMs);
    context.print(json ? toJson(status) : printable(status.text));
  };

  return program.command("eta", "Write or show when a task will next need you", (eta) =>
    eta
      .options({
        file: { ...VALUE, describe: "The record. By default, one for each chat or folder" },
        chat: { ...VALUE, describe: "The chat's id, if the agent does not pass it on" },
      })
      .command(
        "write",
        "Replace the record",
        (command) =>
          command
            .options({
              state: { choices: STATES, demandOption: true, describe: "What the agent is doing" },
              phase: { choices: PHASES, demandOption: true, describe: "The kind of work" },
              min: { ...VALUE, describe: "Minutes until you are needed, at the least" },
              max: { ...VALUE, describe: "Minutes until you are needed, at the most" },
              "from-history": { type: "boolean", describe: "Take the window from your own past turns" },
              ...WRITE_HISTORY_OPTIONS,
            })
            .example("nem eta write --state working --phase verification --from-history", "A window with its evidence"),
        (args) => {
          const { state, phase } = args;
          const task = taskOf(args, context);
          const declared = declaredWindow(args.min, args.max);
          if (declared && args.fromHistory)
            throw new UsageError("--from-history cannot be combined with --min and --max");
          const cites = Boolean(args.fromHistory) && (state === "working" || state === "waiting");
          return withScope(context, { ...args, sync: cites && args.sync }, async (scope) => {
            const found = cites ? await windowFromHistory(scope, task, phase) : declared;
            if (typeof found === "string") context.warn(`nem: ${found}`);
            const window = typeof found === "string" ? undefined : found;
            const record = { version: VERSION, state, phase, written_at: iso(context.now()), window } as const;
            await writeEta(scope.history.db, task, record);
            show(record, Date.parse(record.written_at), args.json);
          });
        },
      )
      .command(
        "show",
        "Print the record, less the time that has passed",
        (command) => command.options(JSON_OPTION).example("nem eta show --file eta.json", "One line"),
        (args) => show(readRecord(recordPath(taskOf(args, context))), context.now(), args.json),
      )
      .example("nem eta write --state working --phase review --min 5 --max 12", "Declare a window")
      .example("nem eta show", "See what is left of it")
      .demandCommand(1, "Say `nem eta write` or `nem eta show`"),
  );
}

function taskOf(args: { file?: string; chat?: string }, { cwd, dataFolder, variables }: Context): Task {
  const file = args.file === undefined ? undefined : resolve(cwd, args.file);
  return { file, chat: args.chat || chatFromEnvironment(variables), cwd, dataFolder };
}

/** A year. A record is stale after a day anyway. */
const MOST_MINUTES = 525_600;

function declaredWindow(min: string | undefined, max: string | undefined): Window | undefined {
  if (min === undefined && max === undefined) return undefined;
  if (min === undefined || max === undefined)
    throw new UsageError("--min and --max come together: give both or neither");
  const [least, most] = [minutes("--min", min), minutes("--max", max)];
  if (least > most) throw new UsageError(`--min (${min}) is above --max (${max})`);
  return { min_s: Math.round(least * 60), max_s: Math.round(most * 60), basis: "declared" };
}

function minutes(flag: string, typed: string): number {
  const amount = /^(?:\d+\.?\d*|\.\d+)m?$/.test(typed.trim()) ? Number.parseFloat(typed) : Number.NaN;
  if (!(amount <= MOST_MINUTES))
    throw new UsageError(`${flag} (${typed}) is not a number of minutes from 0 to ${MOST_MINUTES}`);
  return amount;
}
