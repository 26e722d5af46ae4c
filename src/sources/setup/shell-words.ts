/** Writes the words of a command line so that a shell takes each as text, and reads a line back. */

/**
 * For a line that either Git Bash or PowerShell may run. PowerShell takes a word that starts with a quote for a value
 * and not a program, so the quotes open inside it: `C:/'Program Files/nodejs/node.exe'`. The two escape an apostrophe
 * differently, but both take it in double quotes. To PowerShell, the curly ones are apostrophes too.
 */
export function windowsWord(word: string): string {
  if (/^[\w:./-]+$/.test(word)) return word;
  const [root = ""] = /^(?:\w:)?\/*/.exec(word) ?? [];
  const runs = word.slice(root.length).match(/['\u2018-\u201b]+|[^'\u2018-\u201b]+/g) ?? [];
  return root + runs.map((run) => (/^['\u2018-\u201b]/.test(run) ? `"${run}"` : `'${run}'`)).join("");
}

export type ShellToken = {
  /** An operator ends a simple command. A redirection's target is the next word, unless it is a descriptor. */
  readonly kind: "word" | "operator" | "redirection" | "comment";
  /** A word's text is without its quotes. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
};

const PATTERNS: readonly (readonly [ShellToken["kind"], RegExp])[] = [
  ["comment", /#[^\n]*/y],
  ["redirection", /(?:\d*|&)(?:[<>]&[\d-]|>>|<<<|[<>])/y],
  ["operator", /&&|\|\||\$\(|[;&|()`\n]/y],
  ["word", /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$(?!\()|[^\s;&|()<>`'"\\$])+/sy],
];

/** The text of double quotes up to a command substitution, or to their end. */
const QUOTED_TEXT = /(?:\\.|\$(?!\()|[^"\\$])*(\$\(|"|$)/sy;

/**
 * Splits a line of a POSIX shell or of PowerShell, as far as is needed to find one simple command in it. The commands
 * inside `$(…)` are split too. The audit's parser would not do: it knows no PowerShell, and is too heavy for doctor.
 */
export function splitLine(line: string): ShellToken[] {
  const tokens: ShellToken[] = [];
  /** For each open parenthesis, whether it stands inside double quotes. */
  const parentheses: boolean[] = [];
  let at = 0;
  const skipQuotedText = (): void => {
    const found = matchAt(QUOTED_TEXT, line, at);
    at = found ? at + found[0].length : line.length;
    if (found?.[1] !== "$(") return;
    tokens.push({ kind: "operator", text: "$(", start: at - 2, end: at });
    parentheses.push(true);
  };
  while (at < line.length) {
    const token = readToken(line, at);
    if (line[at] === '"' && matchAt(QUOTED_TEXT, line, at + 1)?.[1] === "$(") {
      at++;
      skipQuotedText();
    } else if (token) {
      tokens.push(token);
      at = token.end;
      if (token.kind === "operator" && token.text.endsWith("(")) parentheses.push(false);
      if (token.kind === "operator" && token.text === ")" && parentheses.pop()) skipQuotedText();
    } else {
      at++;
    }
  }
  return tokens;
}

function readToken(line: string, start: number): ShellToken | undefined {
  for (const [kind, pattern] of PATTERNS) {
    const [source] = matchAt(pattern, line, start) ?? [];
    if (!source) continue;
    const text = kind === "word" ? unquote(source) : source;
    return { kind, text, start, end: start + source.length };
  }
  return undefined;
}

function unquote(word: string): string {
  return word.replace(/'[^']*'|"(?:\\.|[^"\\])*"|\\./gs, (part) => {
    if (part.startsWith("\\")) return part.slice(1);
    return part.startsWith("'") ? part.slice(1, -1) : part.slice(1, -1).replace(/\\([$`"\\])/g, "$1");
  });
}

function matchAt(pattern: RegExp, line: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(line);
}
