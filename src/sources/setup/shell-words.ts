/** Writes the words of a command line so that a shell takes each as text, and reads them back. */

export function posixWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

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

export function wordsOf(line: string): string[] {
  const words = line.match(/(?:'[^']*'|"[^"]*"|\\.|\S)+/gs) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|"([^"]*)"|\\(.)/gs, "$1$2$3"));
}
