import leven from "leven";
import yargs from "yargs";
import manifest from "../../../package.json" with { type: "json" };
import { failureOf } from "../../app/store.js";
import { UsageError } from "../../platform/errors.js";
import type { Action, Command } from "./command.js";
import type { Context } from "./context.js";

/** In the order of `--help`. Only the command that is run is loaded. */
const COMMANDS: Readonly<Record<string, () => Promise<{ default: Command }>>> = {
  stats: () => import("./commands/stats.js"),
  timeline: () => import("./commands/timeline.js"),
  profile: () => import("./commands/profile.js"),
  compare: () => import("./commands/compare.js"),
  timesheet: () => import("./commands/timesheet.js"),
  serve: () => import("./commands/serve.js"),
  import: () => import("./commands/import.js"),
  report: () => import("./commands/report.js"),
  export: () => import("./commands/export.js"),
  sql: () => import("./commands/sql.js"),
  estimate: () => import("./commands/estimate.js"),
  calibration: () => import("./commands/calibration.js"),
  eta: () => import("./commands/eta.js"),
  run: () => import("./commands/run.js"),
  runs: () => import("./commands/runs.js"),
  stalls: () => import("./commands/stalls.js"),
  audit: () => import("./commands/audit.js"),
  watch: () => import("./commands/watch.js"),
  setup: () => import("./commands/setup.js"),
  doctor: () => import("./commands/doctor.js"),
  forget: () => import("./commands/forget.js"),
  hook: () => import("./commands/hook.js"),
  statusline: () => import("./commands/statusline.js"),
  mcp: () => import("./commands/mcp.js"),
};
const ALIASES: Readonly<Record<string, string>> = { ingest: "import" };

/** These are about the whole program. Any other option with no command is meant for `stats`. */
const GENERAL = new Set(["--help", "-h", "--version", "-v", "completion", "--get-yargs-completions"]);

/** Carries out a command line, and gives its exit status. */
export async function run(args: readonly string[], context: Context): Promise<number> {
  try {
    // No option has a space in its name. A query that starts with a comment does.
    const words = args.map((arg, at) => (at < ownWords(args).length && /^--[^=]*\s/.test(arg) ? ` ${arg}` : arg));
    const action = await parse(words[0] === "help" ? [...words.slice(1), "--help"] : words, context);
    return (await action(context)) ?? 0;
  } catch (error) {
    const failure = failureOf(error, context);
    if (!failure) throw error;
    context.warn(failure.message);
    // From cron, a mistyped flag or setting would otherwise silence every alarm.
    const [job = ""] = args;
    if (!context.streams.stderr.isTTY && (job === "run" || (job === "watch" && args.includes("--notify"))))
      await (await import("../../app/notify/notify.js")).tellFailure(context, job, failure.message);
    return failure instanceof UsageError ? 2 : 1;
  }
}

async function parse(args: readonly string[], context: Context): Promise<Action> {
  const typed = ownWords(args)
    .map((arg) => (Object.hasOwn(ALIASES, arg) ? ALIASES[arg] : arg))
    .find(isCommand);
  const isGeneral = ownWords(args).some((arg) => GENERAL.has(arg));
  const [first = "-"] = args;
  if (!first.startsWith("-") && !GENERAL.has(first) && !isCommand(first) && !Object.hasOwn(ALIASES, first)) {
    throw unknownCommand(first);
  }
  const name = typed ?? (isGeneral ? undefined : "stats");
  if (name === "run" && !isGeneral && !args.includes("--"))
    throw new UsageError('put -- before the command, as in: nem run -- claude -p "fix the build"');
  let program = yargs()
    .scriptName("nem")
    .detectLocale(false)
    .usage("How long coding-agent work took, when you are needed next, and what died.\n\nnem [command] [options]")
    .parserConfiguration({
      "parse-numbers": false,
      "parse-positional-numbers": false,
      "dot-notation": false,
      "populate--": name === "run",
    })
    .version(manifest.version)
    .alias({ help: "h", version: "v" })
    // yargs lays out the help on every run, and wrapping it takes as long as a report.
    .wrap(isGeneral ? Math.min(context.terminal().width, 110) : null)
    // A hook must not fail, whatever a settings file passes it.
    .strict(name !== undefined && name !== "hook")
    .fail((message, error) => {
      if (error && error.name !== "YError") throw error;
      const problem = (message ?? error.message).replace(/\s*\n\s*/g, " ").replace(/\.$/, "");
      throw new UsageError(`${problem}. See \`nem ${name ? `${name} ` : ""}--help\`.`);
    });
  let chosen: Action | undefined;
  for (const [command, load] of Object.entries(COMMANDS)) {
    if (isGeneral || command === name)
      program = (await load()).default(program, (action) => {
        chosen = action;
      });
  }
  let help = "";
  await program
    .completion("completion", "Print a completion script for bash or zsh")
    .parseAsync(typed || isGeneral ? args : ["stats", ...args], {}, (_error, _args, output) => {
      help = output;
    });
  return chosen ?? (async () => context.print(help));
}

/** What follows `--` is another program's. */
function ownWords(args: readonly string[]): readonly string[] {
  return args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
}

function isCommand(word: string | undefined): boolean {
  return word !== undefined && Object.hasOwn(COMMANDS, word);
}

function unknownCommand(typed: string): UsageError {
  const distance = (command: string): number => (command.startsWith(typed) ? 0 : leven(command, typed.toLowerCase()));
  const [nearest = ""] = Object.keys(COMMANDS).sort((a, b) => distance(a) - distance(b));
  const advice =
    distance(nearest) <= 2 ? `Did you mean \`nem ${nearest}\`?` : `For a project, use \`nem stats ${typed}\`.`;
  return new UsageError(`there is no command "${typed}". ${advice} \`nem --help\` lists them.`);
}
