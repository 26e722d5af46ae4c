import { createInterface } from "node:readline";
import { structuredPatch } from "diff";
import type { Options, Values } from "../../app/use-case.js";
import { count } from "../../core/format.js";
import { Failure } from "../../platform/errors.js";
import type { Change, Plan } from "../../platform/file-changes.js";
import { paint, type Terminal } from "../render/text.js";
import { printable } from "../words/printable.js";
import type { Context } from "./context.js";
import type { JSON_OPTION } from "./present.js";

export const CONFIRM_OPTIONS = {
  yes: { flag: true, describe: "Do not ask" },
  "dry-run": { flag: true, describe: "Show what would be done, and stop" },
} as const satisfies Options;

type ConfirmArgs = Values<typeof CONFIRM_OPTIONS & typeof JSON_OPTION>;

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

/** Shows a plan's diff, asks, and applies it. Returns whether any file was changed. */
export async function carryOut(context: Context, args: ConfirmArgs, plan: Plan, begin?: () => void): Promise<boolean> {
  const say = args.json ? context.note : context.print;
  const terminal = args.json ? { ...context.terminal(), colour: false } : context.terminal();
  for (const change of plan.changes) say(`${diffOf(change, terminal)}\n`);
  for (const refusal of plan.refusals) context.warn(refusal);
  if (plan.changes.length === 0 && plan.refusals.length === 0) say("Nothing to change.");
  if (plan.changes.length === 0 || !(await confirm(context, args, "Make these changes?"))) return false;
  const backups = plan.apply(context.dataFolder, context.now(), begin);
  const outcome =
    plan.refusals.length > 0 ? `Incomplete: ${count(plan.refusals.length, "file")} could not be changed.` : "Done.";
  say(
    plan.changes.some(({ before }) => before !== null)
      ? `${outcome} The old files are in ${printable(backups)}`
      : outcome,
  );
  return true;
}

function diffOf({ path, before, after }: Change, terminal: Terminal): string {
  const { hunks } = structuredPatch(path, path, before ?? "", after ?? "", undefined, undefined, { context: 1 });
  const lines = hunks.flatMap((hunk) => [
    `@@ line ${hunk.newStart}`,
    ...hunk.lines.filter((line) => !line.startsWith("\\")),
  ]);
  const painted = lines.map((line) =>
    paint(terminal, line.startsWith("+") ? "green" : line.startsWith("-") ? "red" : "dim", printable(line)),
  );
  const fate = before === null ? " (new)" : after === null ? " (removed)" : "";
  return [paint(terminal, "bold", printable(path) + fate), ...painted].join("\n");
}
