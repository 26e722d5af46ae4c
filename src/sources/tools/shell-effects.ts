/**
 * Tells whether a command line only reads, or writes a file. Every program of every pipeline counts, and whatever is
 * not recognised makes the effect unknown.
 */

import type { CallEffect } from "../../core/events.js";
import { combineEffects } from "../../core/runs/effects.js";
import { startAtProgram } from "./shell.js";

const READER =
  /^(?:cat|sed|head|tail|nl|wc|jq|bat|rg|e?grep|ag|find|fd|ls|tree|pwd|stat|file|du|which|diff|cmp|sort|uniq|cut|tr|realpath|git(?: -C \S+| --no-pager)* (?:diff|status|log|show|blame|grep|ls-files|rev-parse|branch --show-current)|gh (?:issue|pr|run) (?:view|list|diff))(?:\s|$)/;
/** The flags with which a reader writes a file, or runs another program. */
const READER_WITH_ACTION =
  /^(?:find\s.*-(?:exec|ok|delete|fprint)|fd\s(?:.*\s)?(?:-[xX]\b|--exec)|(?:sort|tree)\s(?:.*\s)?-o|(?:git|sort)\s.*--output)/;
const WRITER = /^(?:sed\s(?:.*\s)?(?:-[a-zA-Z]*i|--in-place)|tee\s)/;
/** A step that neither reads nor changes a file. */
const NEUTRAL = /^(?:(?:cd|export|set|echo|printf|true|sleep|for|done|fi|test|\[)(?:\s|$)|[\s)]*$)/;

/** A quoted string, an escaped character or a comment. No operator in one of these counts. */
const LITERAL = /'[^']*'|"[^"\\]*(?:\\.[^"\\]*)*"|\\.|#(?<!\S#)[^\n]*/gs;
const SUBSTITUTION = /\$\(|`|[<>]\(/;
const REDIRECT_TO_NO_FILE = /[\d&]?>>?\s*(?:&[\d-]|\/dev\/\w+|\$null\b)/g;
/** The group is the line that opens the here-document. */
const HERE_DOCUMENT = /(<<-?\s*['"]?\w[^\n]*)\n.*/s;

/** `isWhole` is false if `command` is only the start of the command line. */
export function findCommandEffect(command: string, isWhole: boolean): CallEffect {
  const beforeHereDocument = command.replace(HERE_DOCUMENT, "$1");
  const bare = beforeHereDocument.replace(LITERAL, blankLiteral).replace(REDIRECT_TO_NO_FILE, "");
  const pipelines = bare.split(/&&|\|\||[;\n]|&(?!>)/);
  const effects = pipelines.map(findPipelineEffect).filter((effect) => effect !== undefined);
  const hasUnseenSteps = !isWhole || beforeHereDocument !== command || SUBSTITUTION.test(bare);
  return combineEffects(hasUnseenSteps ? [...effects, "unknown"] : effects);
}

/** A substitution inside double quotes still runs, so a sign of it is kept. */
function blankLiteral(literal: string): string {
  if (literal.startsWith("#") || literal === "\\\n") return "";
  return literal.startsWith('"') && /\$\(|`/.test(literal) ? "`" : "_";
}

/** Undefined for a pipeline that does nothing with files. */
function findPipelineEffect(pipeline: string): CallEffect | undefined {
  const programs = pipeline.split("|").map(startAtProgram);
  // The saved output of an unknown program, as in `make > build.log`, does not show that anything was edited.
  if (!programs.every(isKnown)) return "unknown";
  if (pipeline.includes(">") || programs.some((program) => WRITER.test(program))) return "writes";
  return programs.some((program) => READER.test(program)) ? "reads" : undefined;
}

function isKnown(program: string): boolean {
  return READER.test(program) ? !READER_WITH_ACTION.test(program) : NEUTRAL.test(program) || WRITER.test(program);
}
