import { resolve } from "node:path";
import type { Argv } from "yargs";
import { type EtaRecord, readRecord } from "../../../app/eta/record.js";
import { statusOf } from "../../../app/eta/show.js";
import { chatFromEnvironment, declaredWindow, recordPath, type Task, writeEta } from "../../../app/eta/write.js";
import { PHASES } from "../../../core/phases.js";
import { STATES } from "../../../core/status/from-transcript.js";
import { printable, toJson } from "../../render/text.js";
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
          const window =
            declaredWindow(args.min, args.max, args.fromHistory === true) ?? (args.fromHistory ? "history" : undefined);
          return withScope(context, { ...args, sync: window === "history" && args.sync }, async (scope) => {
            const { record, caveat } = await writeEta(scope, task, { state, phase, window });
            if (caveat) context.warn(`nem: ${caveat}`);
            show(record, scope.nowMs, args.json);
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
