/** Asking before a command changes or deletes anything. */

import { createInterface } from "node:readline";
import { structuredPatch } from "diff";
import type { Options, Values } from "../../app/use-case.js";
import { count } from "../../core/numbers.js";
import { printable } from "../../core/printable.js";
import type { ChangePlan } from "../../platform/editing/change-plan.js";
import type { FileChange } from "../../platform/editing/file-transaction.js";
import { Failure } from "../../platform/errors.js";
import type { Context } from "./context.js";
import type { JSON_OPTION } from "./present.js";
import type { Style } from "./terminal/text.js";
import { paint, type Terminal } from "./terminal/text.js";

export const CONFIRM_OPTIONS = {
  yes: { flag: true, describe: "Do not ask" },
  "dry-run": { flag: true, describe: "Show what would be done, and stop" },
} as const satisfies Options;

export const PLAN_OPTIONS = {
  ...CONFIRM_OPTIONS,
  partial: { flag: true, describe: "If some files cannot be changed, change the others" },
} as const satisfies Options;

type PlanArgs = Values<typeof PLAN_OPTIONS & typeof JSON_OPTION>;

type ConfirmArgs = Values<typeof CONFIRM_OPTIONS & typeof JSON_OPTION>;

/** Asks a yes-or-no question on standard error, unless `--yes` or `--dry-run` has answered it. */
export async function confirm(context: Context, args: ConfirmArgs, question: string): Promise<boolean> {
  if (args["dry-run"]) return false;
  if (args.yes) return true;
  const { stdin, stderr } = context.streams;
  stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: stdin, terminal: false });
  const { value: answer } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (!stdin.isTTY) stderr.write("\n");
  if (answer === undefined)
    throw new Failure("nothing was changed, since nobody answered. Add --yes to go ahead without asking.");
  const isYes = /^y(?:es)?$/i.test(answer.trim());
  if (!isYes) context.note("Nothing was changed.");
  return isYes;
}

type Presentation = {
  /** Changes to nem's own files. They are applied together with the plan, and are in no diff. */
  readonly unshown?: readonly FileChange[];
  /** Text to print instead of the diff. A dry run always prints the diff. */
  readonly summary?: string;
  /** A warning about a side effect of the changes. It is printed just before the question. */
  readonly consequence?: string | undefined;
};

/** Shows a plan, asks, and applies it. Returns whether any file was changed. */
export async function confirmAndApply(
  context: Context,
  args: PlanArgs,
  plan: ChangePlan,
  { unshown = [], summary, consequence }: Presentation = {},
): Promise<boolean> {
  const { changes, refusals } = plan;
  // With --json, standard output must hold nothing but the JSON.
  const say = args.json ? context.note : context.print;
  const terminal = args.json ? { ...context.terminal(), colour: false } : context.terminal();
  const isBlocked = refusals.size > 0 && !args.partial;
  const showsDiff = args["dry-run"] || (!isBlocked && summary === undefined);
  if (showsDiff) for (const change of changes) say(`${renderDiff(change, terminal)}\n`);
  else if (!isBlocked && changes.length > 0) say(`${summary}\n`);
  for (const [path, cause] of refusals) context.warn(`${path} was left untouched: ${cause}`);
  if (changes.length === 0) {
    if (refusals.size === 0) say("Nothing to change.");
    return false;
  }
  if (isBlocked) {
    context.note(`Nothing was changed. To change the ${count(changes.length, "other file")} anyway, add --partial.`);
    return false;
  }
  if (consequence) say(`${consequence}\n`);
  if (!(await confirm(context, args, "Make these changes?"))) return false;
  plan.apply(context.dataFolder, unshown);
  say(refusals.size > 0 ? `Incomplete: ${count(refusals.size, "file")} could not be changed.` : "Done.");
  return true;
}

function renderDiff({ path, before, after }: FileChange, terminal: Terminal): string {
  let title = printable(path);
  if (before === null) title += " (new)";
  else if (after === null) title += " (removed)";
  const lines = [paint(terminal, "bold", title)];
  const { hunks } = structuredPatch(path, path, before ?? "", after ?? "", undefined, undefined, { context: 1 });
  for (const hunk of hunks) {
    // Drop diff's "No newline at end of file" notes, which are the lines that begin with a backslash.
    const hunkLines = [`@@ line ${hunk.newStart}`, ...hunk.lines.filter((line) => !line.startsWith("\\"))];
    for (const line of hunkLines) lines.push(paint(terminal, chooseDiffStyle(line), printable(line)));
  }
  return lines.join("\n");
}

function chooseDiffStyle(line: string): Style {
  if (line.startsWith("+")) return "green";
  return line.startsWith("-") ? "red" : "dim";
}
