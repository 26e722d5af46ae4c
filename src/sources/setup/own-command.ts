/**
 * nem's own command in a line of the settings. The user may have put theirs around it, as in `afplay ding; node nem.cjs
 * hook`, so setup and undo change nem's part of the line and no more.
 */

import { normalize } from "node:path";
import { quoteForShell } from "../../core/printable.js";
import { isNemScript, isNode, type Programs, type Subcommand } from "./launcher.js";
import { type ShellToken, splitLine } from "./shell-words.js";

/** A command that setup wrote, for this or an earlier place of nem. `wrapped` is a command line of the user's. */
export type OwnCommand = Programs & { readonly wrapped: string | undefined };

/** A range of tokens, without its end. */
type Range = { readonly first: number; readonly end: number };

type Found = OwnCommand & {
  readonly tokens: readonly ShellToken[];
  /** The words that setup wrote. */
  readonly own: Range;
  /** The simple command that they are in, with any words and redirections that the user has added. */
  readonly whole: Range;
  /** Node is named, and has no options. */
  readonly isPlain: boolean;
};

const OPTION = /^--(wrap|wrap-encoded|nem-home|source)(?:=(.*))?$/s;
const ASSIGNMENT = /^\w+=/;
/** Words before a command that only say how it is to run, and so mean nothing without it. */
const MODIFIER = /^(?:\w+=.*|(?:.*\/)?(?:env|exec|command|nice|nohup|time|g?timeout)|-.*|[\d.]+[smh]?)$/s;
const SEQUENCE = [";", "\n", "&"];
/** What `harmlessHook` ends with. */
const HARMLESS_END = /^\s*;\s*exit 0(?=\s*(?:[;\n#]|$))/;

/** Reads a command line, or a program with its arguments. Undefined if nem's command is not in it. */
export function findOwnCommand(command: unknown, subcommand: Subcommand, args?: unknown): OwnCommand | undefined {
  if (typeof command !== "string") return undefined;
  if (!Array.isArray(args)) return find(command, subcommand);
  const found = find([command, ...args.map(String)].map(quoteForShell).join(" "), subcommand);
  return found?.own.first === 0 ? found : undefined;
}

/** Whether a text runs nem's hook or status line in any form, such as inside the quotes of `bash -c`. */
export function mentionsOwnCommand(text: string): boolean {
  return /[\\/]nem\.cjs[\\"',\s]+(?:hook|statusline)\b/.test(text);
}

/** The line with `replacement` for nem's command. Both may have the additions of `harmlessHook`. */
export function replaceOwnCommand(line: string, subcommand: Subcommand, replacement: string): string {
  const found = find(line, subcommand);
  const fresh = find(replacement, subcommand);
  // Where the user has changed how Node is started, the line is theirs to keep up.
  if (!found?.isPlain || !fresh) return line;
  const old = offsetsOf(found, found.own);
  const around = line.slice(0, old.start) + line.slice(old.end);
  if (/^(?:& )?(?: 2>(?:\/dev\/null|\$null); exit 0)?$/.test(around)) return replacement;
  const { start, end } = offsetsOf(fresh, fresh.own);
  // After a word such as `timeout`, an assignment would be taken for the program.
  const followsProgram = found.tokens
    .slice(found.whole.first, found.own.first)
    .some(({ text }) => !ASSIGNMENT.test(text));
  const gainsAssignment = ASSIGNMENT.test(replacement) && !ASSIGNMENT.test(line.slice(old.start));
  const lead = followsProgram && gainsAssignment ? "env " : "";
  return line.slice(0, old.start) + lead + replacement.slice(start, end) + line.slice(old.end);
}

/** The line without nem's command, and with the one that it wrapped in its place. Empty if nothing is left. */
export function removeOwnCommand(line: string, subcommand: Subcommand): string {
  const found = find(line, subcommand);
  if (!found) return line;
  const rest = found.wrapped === undefined ? cutOut(line, found) : unwrap(line, found, found.wrapped);
  return removeOwnCommand(rest, subcommand);
}

function find(line: string, subcommand: Subcommand): Found | undefined {
  const tokens = splitLine(line);
  const wordAt = (index: number): string | undefined =>
    tokens[index]?.kind === "word" ? tokens[index].text : undefined;
  const at = tokens.findIndex((_, index) => isNemScript(wordAt(index)) && wordAt(index + 1) === subcommand);
  if (at < 0) return undefined;

  const isBoundary = ({ kind }: ShellToken): boolean => kind === "operator" || kind === "comment";
  const first = tokens.findLastIndex((token, index) => index < at && isBoundary(token)) + 1;
  const boundary = tokens.findIndex((token, index) => index > at && isBoundary(token));
  const whole = { first, end: boundary < 0 ? tokens.length : boundary };

  // The user may have given Node options of its own, or run nem's file by itself.
  const beforeOptions = tokens.findLastIndex(({ text }, index) => index < at && !text.startsWith("-"));
  const hasNode = isNode(wordAt(beforeOptions) ?? "") && !ASSIGNMENT.test(wordAt(beforeOptions) ?? "");
  const program = hasNode ? beforeOptions : at;
  const ownFirst = wordAt(program - 1)?.startsWith("NEM_HOME=") ? program - 1 : program;
  let ownEnd = at + 2;
  let wrapped: string | undefined;
  for (let option = OPTION.exec(wordAt(ownEnd) ?? ""); option; option = OPTION.exec(wordAt(ownEnd) ?? "")) {
    const [, name, attached] = option;
    const value = attached ?? wordAt(ownEnd + 1);
    if (value === undefined) break;
    if (name === "wrap") wrapped = value;
    if (name === "wrap-encoded") wrapped = Buffer.from(value, "base64").toString();
    ownEnd += attached === undefined ? 2 : 1;
  }
  const programs = { node: hasNode ? normalize(wordAt(program) ?? "") : "", program: normalize(wordAt(at) ?? "") };
  return { ...programs, wrapped, tokens, whole, isPlain: program === at - 1, own: { first: ownFirst, end: ownEnd } };
}

function offsetsOf({ tokens }: Found, { first, end }: Range): { readonly start: number; readonly end: number } {
  return { start: tokens[first]?.start ?? 0, end: tokens[end - 1]?.end ?? 0 };
}

function unwrap(line: string, found: Found, wrapped: string): string {
  const { start, end } = offsetsOf(found, found.own);
  const before = line.slice(0, start);
  const after = line.slice(end);
  const tokens = splitLine(wrapped);
  const isSimple = tokens.every(({ kind }) => kind === "word") && !ASSIGNMENT.test(wrapped);
  if (isSimple || (before + after).trim() === "") return before + wrapped + after;
  const canBeGrouped = found.own.first === found.whole.first && tokens.every(({ kind }) => kind !== "comment");
  return before + (canBeGrouped ? `( ${wrapped} )` : `bash -c ${quoteForShell(wrapped)}`) + after;
}

/** Removes nem's command with one of the operators beside it. Where the line needs a command there, one that does nothing. */
function cutOut(line: string, found: Found): string {
  const { tokens, own, whole, program } = found;
  const { start, end } = offsetsOf(found, whole);
  const isModified = tokens.slice(whole.first, own.first).every(({ text }) => MODIFIER.test(text));
  // A `&` that follows no command is PowerShell's call operator.
  const before = line.slice(0, start).replace(/(?<=^\s*|[;\n|]\s*|&&\s+)&\s*$/, "");
  const after = line.slice(end).replace(HARMLESS_END, "");
  const left = splitLine(before).at(-1);
  const right = splitLine(after)[0];
  const isLast = right === undefined || right.kind === "comment";

  if (isModified && (left === undefined || SEQUENCE.includes(left.text))) {
    if (right && [...SEQUENCE, "&&"].includes(right.text)) return (before + after.slice(right.end).trimStart()).trim();
    if (isLast) return (before.replace(/;?\s*$/, "") + after).trim();
  }
  if (isModified && left?.text === "&&" && (isLast || [...SEQUENCE, "&&"].includes(right.text)))
    return before.slice(0, left.start).trimEnd() + after;

  const isWindows = /^\w:/.test(program);
  // `true` would close the pipe on the user's command while it is still writing.
  const nothing = isWindows ? "cd ." : left?.text === "|" && isModified ? "cat >/dev/null" : "true";
  if (isModified) return before + nothing + line.slice(end);
  return line.slice(0, offsetsOf(found, own).start) + nothing + line.slice(end);
}
