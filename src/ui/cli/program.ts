import leven from "leven";
import yargs, { type Argv } from "yargs";
import manifest from "../../../package.json" with { type: "json" };
import { Failure, UsageError } from "../../platform/errors.js";
import { explainStoreError, storePath } from "../../store/open.js";
import { type Context, leaveQuietlyOnClosedPipe } from "./context.js";

type Command = { register(program: Argv, context: Context): Argv };

/** In the order of `--help`. Only the command that is run is loaded. */
const COMMANDS: Readonly<Record<string, () => Promise<Command>>> = {
  stats: () => import("./commands/stats.js"),
  timeline: () => import("./commands/timeline.js"),
  import: () => import("./commands/import.js"),
  report: () => import("./commands/report.js"),
  export: () => import("./commands/export.js"),
  estimate: () => import("./commands/estimate.js"),
  calibration: () => import("./commands/calibration.js"),
  eta: () => import("./commands/eta.js"),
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

export async function run(args: readonly string[], context: Context): Promise<void> {
  leaveQuietlyOnClosedPipe();
  try {
    await parse(args[0] === "help" ? [...args.slice(1), "--help"] : args, context);
  } catch (error) {
    const failure = error instanceof Failure ? error : explainStoreError(error, storePath(context.dataFolder));
    if (!failure) throw error;
    context.warn(`nem: ${failure.message}`);
    process.exitCode = failure instanceof UsageError ? 2 : 1;
  }
}

async function parse(args: readonly string[], context: Context): Promise<void> {
  const typed = args.map((arg) => (Object.hasOwn(ALIASES, arg) ? ALIASES[arg] : arg)).find(isCommand);
  const isGeneral = args.some((arg) => GENERAL.has(arg));
  const [first = "-"] = args;
  if (!first.startsWith("-") && !GENERAL.has(first) && !isCommand(first) && !Object.hasOwn(ALIASES, first)) {
    throw unknownCommand(first);
  }
  const name = typed ?? (isGeneral ? undefined : "stats");
  let program = yargs(typed || isGeneral ? args : ["stats", ...args])
    .scriptName("nem")
    .detectLocale(false)
    .usage("How long coding-agent work took, when you are needed next, and what died.\n\nnem [command] [options]")
    .parserConfiguration({ "parse-numbers": false, "parse-positional-numbers": false, "dot-notation": false })
    .middleware(keepLastOfRepeated, true)
    .version(manifest.version)
    .alias({ help: "h", version: "v" })
    // yargs lays out the help on every run, and wrapping it takes as long as a report.
    .wrap(isGeneral ? Math.min(context.terminal.width, 110) : null)
    .strict()
    .fail((message, error) => {
      if (error && error.name !== "YError") throw error;
      const problem = (message ?? error.message).replace(/\s*\n\s*/g, " ").replace(/\.$/, "");
      throw new UsageError(`${problem}. See \`nem ${name ? `${name} ` : ""}--help\`.`);
    });
  for (const [command, load] of Object.entries(COMMANDS)) {
    if (isGeneral || command === name) program = (await load()).register(program, context);
  }
  await program.completion("completion", "Print a completion script for bash or zsh").parseAsync();
}

function isCommand(word: string | undefined): boolean {
  return word !== undefined && Object.hasOwn(COMMANDS, word);
}

/** The positional lists. An option that is given twice takes its last value, as with most programs. */
const LISTS = new Set(["_", "path", "folder"]);

function keepLastOfRepeated(args: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(args)) {
    if (Array.isArray(value) && !LISTS.has(name)) args[name] = value.at(-1);
  }
}

function unknownCommand(typed: string): UsageError {
  const distance = (command: string): number => (command.startsWith(typed) ? 0 : leven(command, typed.toLowerCase()));
  const [nearest = ""] = Object.keys(COMMANDS).sort((a, b) => distance(a) - distance(b));
  const advice =
    distance(nearest) <= 2 ? `Did you mean \`nem ${nearest}\`?` : `For a project, use \`nem stats ${typed}\`.`;
  return new UsageError(`there is no command "${typed}". ${advice} \`nem --help\` lists them.`);
}
