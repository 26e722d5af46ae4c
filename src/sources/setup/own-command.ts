/**
 * Finds nem's own command in a command line from the settings. The user may have added commands around it, as in
 * `afplay ding; node nem.cjs hook`, so setup and undo change only nem's part of the line.
 */

import { normalize } from "node:path";
import { quoteForShell } from "../../core/printable.js";
import { isNemScript, isNode, type Programs, type Subcommand } from "./launcher.js";
import { type ShellToken, splitLine } from "./shell-words.js";

/** A command that setup wrote, for this copy of nem or an earlier one. */
export type OwnCommand = Programs & {
  /** The user's command line that nem was told to run as well, with `--wrap`. */
  readonly wrapped: string | undefined;
};

/** A range of token indexes. `end` is exclusive. */
type TokenRange = { readonly first: number; readonly end: number };

/** nem's command, and its position among the tokens of its line. */
type LocatedCommand = OwnCommand & {
  readonly tokens: readonly ShellToken[];
  /** The words that setup wrote. */
  readonly own: TokenRange;
  /** The simple command around nem's words, with any words and redirections that the user has added. */
  readonly whole: TokenRange;
  /** Node comes directly before nem's script, with no options of its own, as setup writes it. */
  readonly isPlain: boolean;
};

/** An option that setup may write after the subcommand. */
const OWN_OPTION = /^--(wrap|wrap-encoded|nem-home|source)(?:=(.*))?$/s;
const ASSIGNMENT = /^\w+=/;
/** A word before a command that only says how the command is to run, such as `nice` or `timeout 5`. */
const MODIFIER = /^(?:\w+=.*|(?:.*\/)?(?:env|exec|command|nice|nohup|time|g?timeout)|-.*|[\d.]+[smh]?)$/s;
/** The operators after which the next command runs in any case. */
const SEPARATORS = [";", "\n", "&"];
/** What `buildHarmlessHook` ends its line with. */
const HARMLESS_END = /^\s*;\s*exit 0(?=\s*(?:[;\n#]|$))/;
/** What is left of a line without nem's command, if the user has added nothing. */
const ONLY_HARMLESS_ADDITIONS = /^(?:& )?(?: 2>(?:\/dev\/null|\$null); exit 0)?$/;
/** Matches a final `&` with no command before it, which is therefore PowerShell's call operator. */
const CALL_OPERATOR = /(?<=^\s*|[;\n|]\s*|&&\s+)&\s*$/;

/** Looks for nem's command in a command line, or in a program with its `args`. */
export function findOwnCommand(command: unknown, subcommand: Subcommand, args?: unknown): OwnCommand | undefined {
  if (typeof command !== "string") return undefined;
  if (!Array.isArray(args)) return locateCommand(command, subcommand);
  const line = [command, ...args.map(String)].map(quoteForShell).join(" ");
  const found = locateCommand(line, subcommand);
  // If another program comes first, the entry is the user's.
  return found?.own.first === 0 ? found : undefined;
}

/** Whether a text runs nem's hook or status line in any form, such as inside the quotes of `bash -c`. */
export function mentionsOwnCommand(text: string): boolean {
  return /[\\/]nem\.cjs[\\"',\s]+(?:hook|statusline)\b/.test(text);
}

/** Puts `replacement` in the place of nem's command. Both lines may have the additions of `buildHarmlessHook`. */
export function replaceOwnCommand(line: string, subcommand: Subcommand, replacement: string): string {
  const old = locateCommand(line, subcommand);
  const fresh = locateCommand(replacement, subcommand);
  // If the user has changed how Node is started, the line is left for them to maintain.
  if (!old?.isPlain || !fresh) return line;
  const { before, after } = cutAround(line, old, old.own);
  if (ONLY_HARMLESS_ADDITIONS.test(before + after)) return replacement;

  // After a program such as `timeout`, the shell would take `NEM_HOME=…` for a command, so `env` must set it.
  const leadingWords = old.tokens.slice(old.whole.first, old.own.first);
  const followsProgram = leadingWords.some(({ text }) => !ASSIGNMENT.test(text));
  const gainsAssignment = ASSIGNMENT.test(replacement) && !ASSIGNMENT.test(line.slice(before.length));
  const prefix = followsProgram && gainsAssignment ? "env " : "";
  return before + prefix + cutAround(replacement, fresh, fresh.own).inside + after;
}

/** Takes nem's command out of a line, and puts the command that nem wrapped in its place. Empty if nothing is left. */
export function removeOwnCommand(line: string, subcommand: Subcommand): string {
  const found = locateCommand(line, subcommand);
  if (!found) return line;
  const rest = found.wrapped === undefined ? cutOut(line, found) : unwrap(line, found, found.wrapped);
  // The line may run nem more than once.
  return removeOwnCommand(rest, subcommand);
}

function locateCommand(line: string, subcommand: Subcommand): LocatedCommand | undefined {
  const tokens = splitLine(line);
  const scriptAt = tokens.findIndex(
    (_, index) => isNemScript(wordAt(tokens, index)) && wordAt(tokens, index + 1) === subcommand,
  );
  if (scriptAt < 0) return undefined;

  // The user may have given Node options of its own, or may run nem's script by itself.
  const nodeAt = tokens.findLastIndex(({ text }, index) => index < scriptAt && !text.startsWith("-"));
  const node = wordAt(tokens, nodeAt) ?? "";
  const hasNode = isNode(node) && !ASSIGNMENT.test(node);
  const programAt = hasNode ? nodeAt : scriptAt;
  const setsHome = wordAt(tokens, programAt - 1)?.startsWith("NEM_HOME=");
  const { end, wrapped } = readOwnOptions(tokens, scriptAt + 2);
  return {
    node: hasNode ? normalize(node) : "",
    program: normalize(wordAt(tokens, scriptAt) ?? ""),
    wrapped,
    tokens,
    own: { first: setsHome ? programAt - 1 : programAt, end },
    whole: findSimpleCommand(tokens, scriptAt),
    isPlain: programAt === scriptAt - 1,
  };
}

/** The token's text, if it is a word. */
function wordAt(tokens: readonly ShellToken[], index: number): string | undefined {
  const token = tokens[index];
  return token?.kind === "word" ? token.text : undefined;
}

/** Reads the options that setup writes, from the token `first` on. `end` is the index of the token after them. */
function readOwnOptions(tokens: readonly ShellToken[], first: number): { end: number; wrapped: string | undefined } {
  let end = first;
  let wrapped: string | undefined;
  while (true) {
    const option = OWN_OPTION.exec(wordAt(tokens, end) ?? "");
    if (!option) break;
    const [, name, attachedValue] = option;
    const value = attachedValue ?? wordAt(tokens, end + 1);
    if (value === undefined) break;
    if (name === "wrap") wrapped = value;
    if (name === "wrap-encoded") wrapped = Buffer.from(value, "base64").toString();
    end += attachedValue === undefined ? 2 : 1;
  }
  return { end, wrapped };
}

/** The range of tokens around the one at `at`, up to the nearest operator or comment on either side. */
function findSimpleCommand(tokens: readonly ShellToken[], at: number): TokenRange {
  const isBoundary = ({ kind }: ShellToken): boolean => kind === "operator" || kind === "comment";
  const previous = tokens.findLastIndex((token, index) => index < at && isBoundary(token));
  const next = tokens.findIndex((token, index) => index > at && isBoundary(token));
  return { first: previous + 1, end: next < 0 ? tokens.length : next };
}

/** Cuts a line in three, at the edges of a range of its tokens. */
function cutAround(
  line: string,
  { tokens }: LocatedCommand,
  range: TokenRange,
): { readonly before: string; readonly inside: string; readonly after: string } {
  const start = tokens[range.first]?.start ?? 0;
  const end = tokens[range.end - 1]?.end ?? 0;
  return { before: line.slice(0, start), inside: line.slice(start, end), after: line.slice(end) };
}

/**
 * Replaces nem's command with the command that it wrapped. That command is grouped where necessary, so that the line's
 * pipes and redirections still apply to all of it.
 */
function unwrap(line: string, found: LocatedCommand, wrapped: string): string {
  const { before, after } = cutAround(line, found, found.own);
  const tokens = splitLine(wrapped);
  const isOnlyWords = tokens.every(({ kind }) => kind === "word") && !ASSIGNMENT.test(wrapped);
  const isWholeLine = (before + after).trim() === "";
  if (isOnlyWords || isWholeLine) return before + wrapped + after;
  // A `( … )` group must start its command, and must hold no comment, which would swallow the closing parenthesis.
  const canBeGrouped = found.own.first === found.whole.first && tokens.every(({ kind }) => kind !== "comment");
  return before + (canBeGrouped ? `( ${wrapped} )` : `bash -c ${quoteForShell(wrapped)}`) + after;
}

/** Removes nem's command. If the rest of the line needs a command in that place, a no-op command is put there. */
function cutOut(line: string, found: LocatedCommand): string {
  const { tokens, own, whole, program } = found;
  const around = cutAround(line, found, whole);
  const isWindows = /^\w:/.test(program);
  const noOp = isWindows ? "cd ." : "true";

  // If nem's command is an argument of one of the user's programs, that program stays, and is given the no-op instead.
  const hasOnlyModifiers = tokens.slice(whole.first, own.first).every(({ text }) => MODIFIER.test(text));
  if (!hasOnlyModifiers) return cutAround(line, found, own).before + noOp + around.after;

  const before = around.before.replace(CALL_OPERATOR, "");
  const joined = joinAroundGap(before, around.after.replace(HARMLESS_END, ""));
  if (joined !== undefined) return joined;

  // `true` would close a pipe on the user's command while that is still writing.
  const mustDrainPipe = !isWindows && splitLine(before).at(-1)?.text === "|";
  return before + (mustDrainPipe ? "cat >/dev/null" : noOp) + around.after;
}

/**
 * Joins the two sides of a removed command, and drops one operator. Undefined if that would change what the line does.
 */
function joinAroundGap(before: string, after: string): string | undefined {
  const left = splitLine(before).at(-1);
  const right = splitLine(after)[0];
  const wasLast = right === undefined || right.kind === "comment";
  const leadsOn = right !== undefined && (SEPARATORS.includes(right.text) || right.text === "&&");

  if (left === undefined || SEPARATORS.includes(left.text)) {
    if (leadsOn) return (before + after.slice(right.end).trimStart()).trim();
    if (wasLast) return (before.replace(/;?\s*$/, "") + after).trim();
  }
  if (left?.text === "&&" && (wasLast || leadsOn)) return before.slice(0, left.start).trimEnd() + after;
  return undefined;
}
