import leven from "leven";
import yargs from "yargs";
import manifest from "../../../package.json" with { type: "json" };
import { clearSetupLeftovers } from "../../app/setup-leftovers.js";
import { explainFailure } from "../../app/store.js";
import { UsageError } from "../../platform/errors.js";
import type { Action } from "./command.js";
import { COMMANDS, COMPLETION, renderOverallHelp } from "./command-list.js";
import type { Context } from "./context.js";

const ALIASES: Readonly<Record<string, string>> = { ingest: "import" };

/** These are about the whole program. Any other option with no command is meant for `stats`. */
const GENERAL = new Set(["--help", "-h", "--version", "-v", "completion", "--get-yargs-completions"]);

/** What people try in place of `nem setup --undo`. */
const UNDO_WORD = /\b(?:remove|uninstall|delete|revert|undo)\b/;
const UNDO_ADVICE = "To take out what setup added, run `nem setup --undo`.";

/** Carries out a command line, and gives its exit status. */
export async function run(args: readonly string[], context: Context): Promise<number> {
  clearSetupLeftovers(context);
  try {
    const line = args[0] === "config" ? markConfigWords(args.slice(1)) : args;
    // No option has a space in its name. A query that starts with a comment does.
    const words = line.map((arg, at) => (at < ownWords(line).length && /^--[^=]*\s/.test(arg) ? ` ${arg}` : arg));
    const action = await parse(words[0] === "help" ? [...words.slice(1), "--help"] : words, context);
    return (await action(context)) ?? 0;
  } catch (error) {
    const failure = explainFailure(error, context);
    if (!failure) throw error;
    context.warn(failure.message);
    // From cron, a mistyped flag or setting would otherwise silence every alarm.
    const [job = ""] = args;
    if (!context.streams.stderr.isTTY && (job === "run" || (job === "watch" && args.includes("--notify"))))
      await (await import("../../app/notify/notify.js")).notifyOfFailure(context, job, failure.message);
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
  if (!typed && first !== "completion" && args.some((arg) => arg === "--help" || arg === "-h"))
    return async () => context.print(await renderOverallHelp(context.terminal()));
  if (args.every((arg) => arg === "--demo"))
    return (await import("./commands/stats.js")).showStatsAndNextStep({ demo: args.length > 0 });
  const name = typed ?? (isGeneral ? undefined : "stats");
  if (name === "run" && !isGeneral && !args.includes("--"))
    throw new UsageError('put -- before the command, as in: nem run -- claude -p "fix the build"');
  let program = yargs()
    .scriptName("nem")
    .detectLocale(false)
    .parserConfiguration({
      "parse-numbers": false,
      "parse-positional-numbers": false,
      "dot-notation": false,
      "populate--": name === "run" || name === "config",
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
      const isUndoMeant = name === "setup" && problem.startsWith("Unknown") && UNDO_WORD.test(problem);
      const advice = isUndoMeant ? UNDO_ADVICE : `See \`nem ${name ? `${name} ` : ""}--help\`.`;
      throw new UsageError(`${problem}. ${advice}`);
    });
  let chosen: Action | undefined;
  for (const [command, load] of Object.entries(COMMANDS)) {
    if (isGeneral || command === name)
      program = (await load()).default.addTo(program, (action) => {
        chosen = action;
      });
  }
  let help = "";
  await program
    .completion(COMPLETION.usage, COMPLETION.summary)
    .parseAsync(typed || isGeneral ? args : ["stats", ...args], {}, (_error, _args, output) => {
      help = output;
    });
  return chosen ?? (async () => context.print(help));
}

/** What follows `--` is another program's. */
function ownWords(args: readonly string[]): readonly string[] {
  return args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
}

/**
 * Puts the key and the values of `nem config` after `--`, since a value may be a command line with options of its own.
 * From the first value on, only nem's long options at the very end are nem's: `curl --json @- URL` stays whole.
 */
function markConfigWords(args: readonly string[]): string[] {
  const typed = ownWords(args);
  const quoted = args.slice(typed.length + 1);
  const lastValueAt =
    quoted.length > 0 ? typed.length : typed.findLastIndex((arg) => !/^--(?:json|unset|help)$/.test(arg));
  const options: string[] = [];
  const words: string[] = [];
  for (const [at, arg] of typed.entries()) {
    const isOption = words.length < 2 ? /^--|^-.$/.test(arg) : at > lastValueAt;
    (isOption ? options : words).push(arg);
  }
  return ["config", ...options, "--", ...words, ...quoted];
}

function isCommand(word: string | undefined): boolean {
  return word !== undefined && Object.hasOwn(COMMANDS, word);
}

function unknownCommand(typed: string): UsageError {
  if (typed === "uninstall") return new UsageError(`there is no command "${typed}". ${UNDO_ADVICE}`);
  const distance = (command: string): number => (command.startsWith(typed) ? 0 : leven(command, typed.toLowerCase()));
  const [nearest = ""] = Object.keys(COMMANDS).sort((a, b) => distance(a) - distance(b));
  const advice =
    distance(nearest) <= 2 ? `Did you mean \`nem ${nearest}\`?` : `For a project, use \`nem stats ${typed}\`.`;
  return new UsageError(`there is no command "${typed}". ${advice} \`nem --help\` lists them.`);
}
