/** Python and JavaScript, read by their strings and brackets, which is all that a launch consists of. */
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
const TOKENS = {
  python: new RegExp(String.raw`#.*|"""[\s\S]*?"""|'''[\s\S]*?'''|${QUOTED}`, "g"),
  javascript: new RegExp(String.raw`//.*|/\*[\s\S]*?\*/|\x60(?:[^\x60\\]|\\[\s\S])*\x60|${QUOTED}`, "g"),
};

/** A call that starts a process, up to its bracket, or a tag such as zx's, up to its template. */
const STARTS =
  /\b(?:run|call|check_call|check_output|getoutput|Popen|popen|system|create_subprocess_\w+|(?:spawn|exec)(?:File|a|aCommand|[lv]p?e?)?(?:Sync|Async)?)\s*\(|(?:\$|\bexeca)(?=`)/g;
const SDK =
  /(?:from|require\(|import\()\s*["']@anthropic-ai\/claude-(?:agent-sdk|code)["']|^\s*from claude_(?:agent|code)_sdk import/m;
const PROCESS_ENVIRONMENT =
  /(?:\benviron\b(?:\[|\.\w+\([\s{]*)|\bputenv\(|(?:process|Bun)\.env[.[]|Object\.assign\(\s*process\.env,[\s{]*)["']?$/;
const SETTING = new RegExp(
  String.raw`\b${CEILING_VARIABLE}["']?\]?\s*(?:(?:\?\?|\|\|)?=(?!=)|[:,])\s*(?:(?:str|String)\()?(["'\x60]?)([\w.]*)`,
  "g",
);

type Piece = { readonly start: number; readonly end: number };

export function findProgramLaunches(source: string, language: keyof typeof TOKENS, include: Include): Launch[] {
  const program = new Program(source, TOKENS[language]);
  const [usesSdk, query = "query"] = [SDK.test(source), /\bquery as (\w+)/.exec(program.bare)?.[1]];
  const starts = usesSdk
    ? new RegExp(String.raw`(?<sdk>(?<![\w.])(?<!function |def )${query}\s*\()|${STARTS.source}`, "g")
    : STARTS;
  return [...program.bare.matchAll(starts)].flatMap(({ 0: head, index, groups }): Launch[] => {
    const call = program.expressionAt(index + head.length - (head.endsWith("(") ? 1 : 0), true);
    const pieces = program.withDefinitions(call);
    const strings = pieces.flatMap((piece) => program.stringsIn(piece));
    const [value, folder] = [program.valueFor(call, pieces), program.folderIn(pieces)];
    if (groups?.sdk) return [{ line: lineAt(source, index), value, folder, sources: program.sourcesIn(pieces) }];
    // The line is where the command is spelled out, if that is inside the call.
    const named = strings.find(({ text, start }) => /claude/i.test(text) && start >= call.start && start < call.end);
    const line = lineAt(source, named?.start ?? index);
    const words = strings.map(({ text }) => text);
    if (words.some(isClaude) && hasPrintFlag(words.filter((word) => !isClaude(word)))) {
      const isWrapped = words.some((_, at) => isNemRun(words.slice(at, at + 2)));
      return [{ line, value: isWrapped ? underNemRun(value) : value, folder, ...readSettingsFlags(words) }];
    }
    const commands = words
      .filter((word) => word.includes("claude"))
      .map((word) => word.replace(/\$\{[^}]*\}/g, UNREADABLE));
    return commands
      .flatMap((command) => new Shell(value, include, folder).run(command).launches)
      .map((launch) => ({ ...launch, line }));
  });
}

class Program {
  /** Without comments, and without comments or the insides of strings. Both keep every offset. */
  private readonly code: string;
  readonly bare: string;
  private readonly strings: (Piece & { readonly text: string })[] = [];

  constructor(source: string, tokens: RegExp) {
    const isComment = (token: string): boolean => /^(?:[#/]|"""|''')/.test(token);
    this.code = source.replace(tokens, (token) => (isComment(token) ? blankOut(token) : token));
    this.bare = source.replace(tokens, (token, start: number) => {
      if (/^[#/]/.test(token)) return blankOut(token);
      this.strings.push({
        start,
        end: start + token.length,
        text: token.replace(/^(["'`])(\1\1)?([\s\S]*)\1\2$/, "$3"),
      });
      return token.charAt(0) + " ".repeat(token.length - 2) + token.charAt(0);
    });
  }

  stringsIn({ start, end }: Piece): (Piece & { readonly text: string })[] {
    return this.strings.filter((string) => string.start >= start && string.end <= end);
  }

  /** To the bracket that closes the first, or else to the end of the statement. */
  expressionAt(start: number, isBracket = false): Piece {
    let [end, depth] = [start, 0];
    while (end < this.bare.length) {
      const character = this.bare.charAt(end++);
      if ("([{".includes(character)) depth++;
      else if (")]}".includes(character) && --depth <= 0 && (isBracket || depth < 0)) break;
      else if (depth === 0 && (character === "\n" || character === ";")) break;
    }
    return { start, end };
  }

  /** A piece, with what was assigned or added, above it, to the names in it, and to the names in that. */
  withDefinitions(call: Piece): Piece[] {
    const pieces = [call];
    const seen = new Set(["os", "process", "self", "this", "subprocess"]);
    for (const { start, end } of pieces) {
      for (const [name] of this.bare.slice(start, end).matchAll(/(?<![\w$.])[A-Za-z_]\w*\b(?!\s*(?:=(?!=)|:))/g)) {
        if (seen.has(name) || pieces.length > MOST_PIECES) continue;
        seen.add(name);
        const changes = new RegExp(
          String.raw`(?:^[ \t]*|[;{]\s*|(?:const|let|var) )(${name}\b(?:\[[^\]\n]*\]|\.\w+|: *[^=\n]{1,60})?\s*(?:\+?=(?!=)|(?<=\.(?:append|extend|push|update|setdefault))\())`,
          "gm",
        );
        const found = [...this.bare.matchAll(changes)].map(({ 0: whole, 1: change = "", index }) => ({
          at: index + whole.length - change.length,
          replaces: /^\w+\s*(?::[^=]*)?=$/.test(change),
        }));
        const above = found.filter(({ at }) => at < call.start);
        // With none above, it is a constant that is set before the function is called.
        const used =
          above.length > 0
            ? above.slice(
                Math.max(
                  0,
                  above.findLastIndex(({ replaces }) => replaces),
                ),
              )
            : found.filter(({ at }) => at >= call.end && this.isInFunction(call.start));
        pieces.push(...used.map(({ at }) => this.expressionAt(at)));
      }
    }
    return pieces;
  }

  /** What the call passes, and otherwise what the process had set for itself by then. */
  valueFor(call: Piece, pieces: readonly Piece[]): CeilingValue {
    const settings = [...this.code.matchAll(SETTING)].filter(({ index }) => !this.isInProse(index));
    const passed = settings.findLast(({ index }) => pieces.some(({ start, end }) => index >= start && index < end));
    const replacesAll = /\benv\s*[=:]\s*\{(?![^}]*(?:\*\*|\.\.\.))/.test(this.bare.slice(call.start, call.end));
    const own = settings.findLast(
      ({ index }) =>
        PROCESS_ENVIRONMENT.test(this.code.slice(Math.max(0, index - 60), index)) &&
        (index < call.start || (this.isInFunction(call.start) && this.topOf(index) !== this.topOf(call.start))),
    );
    const [found, , value = ""] = passed ?? (replacesAll ? undefined : own) ?? [];
    if (found === undefined) return undefined;
    return /^\d/.test(value)
      ? value.replaceAll("_", "")
      : (new RegExp(String.raw`\b${value || "$^"} *= *["']?(\d+)`).exec(this.code)?.[1] ?? UNREADABLE);
  }

  /** The `cwd` that a call passes. */
  folderIn(pieces: readonly Piece[]): string | undefined {
    const [found, literal, own] =
      /\bcwd\s*[=:]\s*(?:["']([^"'\n]*)["']\s*[,)}]|(__dirname|import\.meta\.dirname)\s*[,)}]|(?!\s|(?:process\.|os\.get|Path\.)cwd\(\)))/.exec(
        this.codeOf(pieces),
      ) ?? [];
    return found === undefined ? undefined : (literal ?? (own ? SCRIPT_FOLDER : UNREADABLE));
  }

  /** The settings that a call of the Agent SDK asks for. */
  sourcesIn(pieces: readonly Piece[]): string[] | undefined {
    const listed = /\bsetting_?[sS]ources\s*[=:]\s*\[([^\]]*)\]/.exec(this.codeOf(pieces))?.[1];
    return listed === undefined ? undefined : (listed.match(/\w+/g) ?? []);
  }

  private codeOf(pieces: readonly Piece[]): string {
    return pieces.map(({ start, end }) => this.code.slice(start, end)).join("\n");
  }

  /** Inside a longer string, such as a command line, which the shell's reader takes. */
  private isInProse(offset: number): boolean {
    return this.strings.some(({ start, end, text }) => start < offset && offset < end && text !== CEILING_VARIABLE);
  }

  /** Where the statement at the left margin starts that an offset lies in. */
  private topOf(offset: number): number {
    return this.bare.slice(0, offset + 1).search(/^[^\s)\]}](?![\s\S]*\n[^\s)\]}])/m);
  }

  private isInFunction(offset: number): boolean {
    return /^(?:export )?(?:async )?(?:def|class|function|const \w+ = (?:async )?\()/.test(
      this.bare.slice(this.topOf(offset)),
    );
  }
}

const MOST_PIECES = 100;
