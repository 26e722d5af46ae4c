/** Quotes a word for a Windows shell, and splits a shell command line into tokens. */

/**
 * Quotes a word for a line that either Git Bash or PowerShell may run. PowerShell treats a word that starts with a
 * quote as a string and not a program, so the quotes open inside the word: `C:/'Program Files/nodejs/node.exe'`. The
 * two shells escape an apostrophe differently, but both accept one inside double quotes. PowerShell treats curly
 * apostrophes as quotes too, so they are quoted in the same way.
 */
export function windowsWord(word: string): string {
  if (/^[\w:./-]+$/.test(word)) return word;
  const root = /^(?:\w:)?\/*/.exec(word)?.[0] ?? "";
  const pieces = word.slice(root.length).match(/['\u2018-\u201b]+|[^'\u2018-\u201b]+/g) ?? [];
  const quoted = pieces.map((piece) => {
    const isApostrophes = /^['\u2018-\u201b]/.test(piece);
    return isApostrophes ? `"${piece}"` : `'${piece}'`;
  });
  return root + quoted.join("");
}

export type ShellToken = {
  /** An operator ends a simple command. A redirection's target is the next word, unless it is a descriptor. */
  readonly kind: "word" | "operator" | "redirection" | "comment";
  /** For a word, the text has its quotes removed. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
};

/** The first pattern that matches gives a token its kind. */
const PATTERNS: readonly (readonly [ShellToken["kind"], RegExp])[] = [
  ["comment", /#[^\n]*/y],
  ["redirection", /(?:\d*|&)(?:[<>]&[\d-]|>>|<<<|[<>])/y],
  ["operator", /&&|\|\||\$\(|[;&|()`\n]/y],
  ["word", /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$(?!\()|[^\s;&|()<>`'"\\$])+/sy],
];

/** The text inside double quotes, up to a `$(` or the closing quote. The group captures which of them ended it. */
const QUOTED_TEXT = /(?:\\.|\$(?!\()|[^"\\$])*(\$\(|"|$)/sy;

/**
 * Splits a line of a POSIX shell or of PowerShell, as far as is needed to find one simple command in it. The commands
 * inside `$(…)` are split too. The parser in `audit/` is not used, since it knows no PowerShell and is too heavy for
 * `nem doctor`.
 */
export function splitLine(line: string): ShellToken[] {
  const tokens: ShellToken[] = [];
  /** For each open parenthesis, whether it stands inside double quotes. */
  const parentheses: boolean[] = [];
  let at = 0;
  // Moves `at` past the closing quote, or into a command substitution that comes before it.
  const skipQuotedText = (): void => {
    const found = matchAt(QUOTED_TEXT, line, at);
    at = found ? at + found[0].length : line.length;
    if (found?.[1] !== "$(") return;
    tokens.push({ kind: "operator", text: "$(", start: at - 2, end: at });
    parentheses.push(true);
  };
  while (at < line.length) {
    const token = readToken(line, at);
    const opensQuotedCommand = line[at] === '"' && matchAt(QUOTED_TEXT, line, at + 1)?.[1] === "$(";
    if (opensQuotedCommand) {
      at++;
      skipQuotedText();
    } else if (token) {
      tokens.push(token);
      at = token.end;
      if (token.kind !== "operator") continue;
      if (token.text.endsWith("(")) parentheses.push(false);
      if (token.text === ")") {
        const isBackInQuotes = parentheses.pop();
        if (isBackInQuotes) skipQuotedText();
      }
    } else {
      at++;
    }
  }
  return tokens;
}

function readToken(line: string, start: number): ShellToken | undefined {
  for (const [kind, pattern] of PATTERNS) {
    const source = matchAt(pattern, line, start)?.[0];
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
