/**
 * Finds the launches in Python and JavaScript. It reads only strings and brackets, which is all that a launch consists
 * of.
 */

import { CEILING_VARIABLE } from "../sources/claude-code/wait-ceiling.js";
import {
  blankOut,
  type CeilingValue,
  hasPrintFlag,
  isClaude,
  isNemRun,
  type Launch,
  lineAt,
  readSettingsFlags,
  SCRIPT_FOLDER,
  UNREADABLE,
  underNemRun,
} from "./launch.js";
import { type Include, Shell } from "./shell.js";

const QUOTED = String.raw`"(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\[\s\S])*'`;
/** Each language's comments and strings. `\x60` is the backtick. */
const COMMENT_OR_STRING = {
  python: new RegExp(String.raw`#.*|"""[\s\S]*?"""|'''[\s\S]*?'''|${QUOTED}`, "g"),
  javascript: new RegExp(String.raw`//.*|/\*[\s\S]*?\*/|\x60(?:[^\x60\\]|\\[\s\S])*\x60|${QUOTED}`, "g"),
};

/** A call that starts a process, up to its opening bracket, or a template's tag such as zx's `$`. */
const PROCESS_CALL =
  /\b(?:run|call|check_call|check_output|getoutput|Popen|popen|system|create_subprocess_\w+|(?:spawn|exec)(?:File|a|aCommand|[lv]p?e?)?(?:Sync|Async)?)\s*\(|(?:\$|\bexeca)(?=`)/g;
const SDK_IMPORT =
  /(?:from|require\(|import\()\s*["']@anthropic-ai\/claude-(?:agent-sdk|code)["']|^\s*from claude_(?:agent|code)_sdk import/m;

/** A range of offsets in the source. */
type Span = { readonly start: number; readonly end: number };

/** `text` is the string without its quotes. */
type StringLiteral = Span & { readonly text: string };

export function findProgramLaunches(
  source: string,
  language: keyof typeof COMMENT_OR_STRING,
  include: Include,
): Launch[] {
  const program = new Program(source, COMMENT_OR_STRING[language]);
  const calls = [...program.skeleton.matchAll(buildCallPattern(program))];
  return calls.flatMap((match) => readCall(program, match, include));
}

/** Matches each call that may launch. A call of the Agent SDK's `query`, under whatever name, sets the group `sdk`. */
function buildCallPattern({ source, skeleton }: Program): RegExp {
  if (!SDK_IMPORT.test(source)) return PROCESS_CALL;
  const query = /\bquery as (\w+)/.exec(skeleton)?.[1] ?? "query";
  return new RegExp(String.raw`(?<sdk>(?<![\w.])(?<!function |def )${query}\s*\()|${PROCESS_CALL.source}`, "g");
}

function readCall(program: Program, match: RegExpExecArray, include: Include): Launch[] {
  const [callee] = match;
  const calleeEnd = match.index + callee.length;
  const call = program.findExpression(callee.endsWith("(") ? calleeEnd - 1 : calleeEnd, { endsAtBracket: true });
  const spans = program.addDefinitions(call);
  const value = program.findCeiling(call, spans);
  const folder = program.findFolder(spans);
  if (match.groups?.sdk) {
    return [{ line: lineAt(program.source, match.index), value, folder, sources: program.findSettingSources(spans) }];
  }

  // The launch is reported on the line that spells the command out, if that lies inside the call.
  const strings = spans.flatMap((span) => program.listStrings(span));
  const mention = strings.find(({ text, start }) => /claude/i.test(text) && start >= call.start && start < call.end);
  const line = lineAt(program.source, mention?.start ?? match.index);

  const words = strings.map(({ text }) => text);
  const isArgumentList = words.some(isClaude) && hasPrintFlag(words.filter((word) => !isClaude(word)));
  if (isArgumentList) {
    const isWrapped = words.some((_, index) => isNemRun(words.slice(index, index + 2)));
    return [{ line, value: isWrapped ? underNemRun(value) : value, folder, ...readSettingsFlags(words) }];
  }
  // Otherwise one string may be a whole command line for a shell, in which a template's values are unknown.
  const commandLines = words.filter((word) => word.includes("claude"));
  return commandLines
    .map((commandLine) => commandLine.replace(/\$\{[^}]*\}/g, UNREADABLE))
    .flatMap((commandLine) => new Shell(value, include, folder).run(commandLine).launches)
    .map((launch) => ({ ...launch, line }));
}

/**
 * Matches where the ceiling's variable is given a value: in an assignment, as an object's key, or as a call's argument.
 * The group `value` is a number's digits or a constant's name.
 */
const CEILING_ASSIGNMENT = new RegExp(
  String.raw`\b${CEILING_VARIABLE}["']?\]?\s*(?:(?:\?\?|\|\|)?=(?!=)|[:,])\s*(?:(?:str|String)\()?["'\x60]?(?<value>[\w.]*)`,
  "g",
);
/** The code just before a variable's name when a program changes its own environment, such as `os.environ["`. */
const OWN_ENVIRONMENT_PREFIX =
  /(?:\benviron\b(?:\[|\.\w+\([\s{]*)|\bputenv\(|(?:process|Bun)\.env[.[]|Object\.assign\(\s*process\.env,[\s{]*)["']?$/;
const LONGEST_PREFIX = 60;
/** An `env` argument that spreads no other object, and so replaces the whole environment. */
const WHOLE_ENVIRONMENT = /\benv\s*[=:]\s*\{(?![^}]*(?:\*\*|\.\.\.))/;
/** A `cwd` argument: a literal, the script's own folder, or anything else but the current folder. */
const CWD_ARGUMENT =
  /\bcwd\s*[=:]\s*(?:["'](?<literal>[^"'\n]*)["']\s*[,)}]|(?<scriptFolder>__dirname|import\.meta\.dirname)\s*[,)}]|(?!\s|(?:process\.|os\.get|Path\.)cwd\(\)))/;
/** A name whose value is used: not a property, a key, a keyword argument or the target of an assignment. */
const USED_NAME = /(?<![\w$.])[A-Za-z_]\w*\b(?!\s*(?:=(?!=)|:))/g;
/**
 * Names whose definitions are not followed. So many assignments start with them, as in `self.x = …`, that following
 * them would bring in most of the file.
 */
const NEVER_FOLLOWED = ["os", "process", "self", "this", "subprocess"];
/** No more names are followed to their definitions once a call has more spans than this, which bounds the work. */
const MOST_SPANS = 100;

class Program {
  /** The source with its comments and Python's triple-quoted strings blanked out. Every offset is kept. */
  private readonly code: string;
  /** The source with its comments and the insides of all strings blanked out. Every offset is kept. */
  readonly skeleton: string;
  private readonly strings: StringLiteral[] = [];

  constructor(
    readonly source: string,
    commentOrString: RegExp,
  ) {
    const isComment = (token: string): boolean => /^[#/]/.test(token);
    const isTripleQuoted = (token: string): boolean => /^(?:"""|''')/.test(token);
    this.code = source.replace(commentOrString, (token) =>
      isComment(token) || isTripleQuoted(token) ? blankOut(token) : token,
    );
    this.skeleton = source.replace(commentOrString, (token, start: number) => {
      if (isComment(token)) return blankOut(token);
      const text = token.replace(/^(["'`])(\1\1)?([\s\S]*)\1\2$/, "$3");
      this.strings.push({ start, end: start + token.length, text });
      const quote = token.charAt(0);
      return quote + " ".repeat(token.length - 2) + quote;
    });
  }

  listStrings({ start, end }: Span): StringLiteral[] {
    return this.strings.filter((string) => string.start >= start && string.end <= end);
  }

  /**
   * The span from `start` to the end of the statement or, with `endsAtBracket`, to the bracket that closes the first
   * opening one.
   */
  findExpression(start: number, { endsAtBracket = false } = {}): Span {
    let end = start;
    let depth = 0;
    while (end < this.skeleton.length) {
      const character = this.skeleton.charAt(end);
      end++;
      if ("([{".includes(character)) {
        depth++;
      } else if (")]}".includes(character)) {
        depth--;
        if (depth < 0 || (depth === 0 && endsAtBracket)) break;
      } else if (depth === 0 && (character === "\n" || character === ";")) {
        break;
      }
    }
    return { start, end };
  }

  /** The spans of the call and of the statements that define the names it uses, followed recursively. */
  addDefinitions(call: Span): Span[] {
    const spans = [call];
    const followed = new Set(NEVER_FOLLOWED);
    // The loop also visits the spans that it adds.
    for (const { start, end } of spans) {
      for (const [name] of this.skeleton.slice(start, end).matchAll(USED_NAME)) {
        if (followed.has(name) || spans.length > MOST_SPANS) continue;
        followed.add(name);
        spans.push(...this.findDefinitions(name, call));
      }
    }
    return spans;
  }

  /** The last plain assignment to a name above the call, and each addition to its value since. */
  private findDefinitions(name: string, call: Span): Span[] {
    const changes = this.listChanges(name);
    const above = changes.filter(({ offset }) => offset < call.start);
    if (above.length > 0) {
      const lastAssignment = above.findLastIndex(({ replacesValue }) => replacesValue);
      return above.slice(Math.max(0, lastAssignment)).map(({ offset }) => this.findExpression(offset));
    }
    // A function may use a constant that is set below it, before the function is called.
    const below = changes.filter(({ offset }) => offset >= call.end && this.isInFunction(call.start));
    return below.map(({ offset }) => this.findExpression(offset));
  }

  /** Each statement that assigns to a name or to a part of it, or that calls a method such as `append` on it. */
  private listChanges(name: string): { readonly offset: number; readonly replacesValue: boolean }[] {
    const statementStart = String.raw`(?:^[ \t]*|[;{]\s*|(?:const|let|var) )`;
    const target = String.raw`${name}\b(?:\[[^\]\n]*\]|\.\w+|: *[^=\n]{1,60})?`;
    const operation = String.raw`(?:\+?=(?!=)|(?<=\.(?:append|extend|push|update|setdefault))\()`;
    const pattern = new RegExp(String.raw`${statementStart}(${target}\s*${operation})`, "gm");
    return [...this.skeleton.matchAll(pattern)].map((match) => {
      const [whole, change = ""] = match;
      return { offset: match.index + whole.length - change.length, replacesValue: /^\w+\s*(?::[^=]*)?=$/.test(change) };
    });
  }

  /** The ceiling that the call passes, or else the one that the program had put in its own environment by then. */
  findCeiling(call: Span, spans: readonly Span[]): CeilingValue {
    const assignments = [...this.code.matchAll(CEILING_ASSIGNMENT)].filter(({ index }) => !this.isInLongString(index));
    let assignment = assignments.findLast(({ index }) => spans.some(({ start, end }) => index >= start && index < end));
    if (!assignment && !WHOLE_ENVIRONMENT.test(this.skeleton.slice(call.start, call.end))) {
      assignment = assignments.findLast(({ index }) => this.setsOwnEnvironment(index) && this.runsBefore(index, call));
    }
    return assignment && this.resolveNumber(assignment.groups?.value ?? "");
  }

  private setsOwnEnvironment(offset: number): boolean {
    return OWN_ENVIRONMENT_PREFIX.test(this.code.slice(Math.max(0, offset - LONGEST_PREFIX), offset));
  }

  /**
   * Whether the code at `offset` runs before the call. A call inside a function is assumed to run after all the code
   * outside that function.
   */
  private runsBefore(offset: number, call: Span): boolean {
    if (offset < call.start) return true;
    return this.isInFunction(call.start) && this.findTopLevelStart(offset) !== this.findTopLevelStart(call.start);
  }

  /** The digits of a number, or of the constant with this name. */
  private resolveNumber(numberOrName: string): string {
    if (/^\d/.test(numberOrName)) return numberOrName.replaceAll("_", "");
    if (numberOrName === "") return UNREADABLE;
    return new RegExp(String.raw`\b${numberOrName} *= *["']?(\d+)`).exec(this.code)?.[1] ?? UNREADABLE;
  }

  /** The `cwd` that a call passes. */
  findFolder(spans: readonly Span[]): string | undefined {
    const groups = CWD_ARGUMENT.exec(this.joinCode(spans))?.groups;
    if (!groups) return undefined;
    return groups.literal ?? (groups.scriptFolder ? SCRIPT_FOLDER : UNREADABLE);
  }

  /** The kinds of settings that a call of the Agent SDK asks for. */
  findSettingSources(spans: readonly Span[]): string[] | undefined {
    const listed = /\bsetting_?[sS]ources\s*[=:]\s*\[([^\]]*)\]/.exec(this.joinCode(spans))?.[1];
    if (listed === undefined) return undefined;
    return listed.match(/\w+/g) ?? [];
  }

  private joinCode(spans: readonly Span[]): string {
    return spans.map(({ start, end }) => this.code.slice(start, end)).join("\n");
  }

  /**
   * Whether the offset lies in a string that contains more than just the name of the ceiling's variable. Such a string
   * may be a command line, which is left to `Shell`.
   */
  private isInLongString(offset: number): boolean {
    return this.strings.some(({ start, end, text }) => start < offset && offset < end && text !== CEILING_VARIABLE);
  }

  /** The start of the statement at the left margin that contains the offset. */
  private findTopLevelStart(offset: number): number {
    return this.skeleton.slice(0, offset + 1).search(/^[^\s)\]}](?![\s\S]*\n[^\s)\]}])/m);
  }

  private isInFunction(offset: number): boolean {
    const statement = this.skeleton.slice(this.findTopLevelStart(offset));
    return /^(?:export )?(?:async )?(?:def|class|function|const \w+ = (?:async )?\()/.test(statement);
  }
}
