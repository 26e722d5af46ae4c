/** How an agent starts this very nem. Paths are absolute, since an agent's PATH is often not the shell's. */
export type Launcher = {
  readonly node: string;
  readonly program: string;
  /** Set where the user has set it, so that hooks write to the store that reports read. */
  readonly nemHome: string | undefined;
};

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function unquoted(word: string): string {
  return word.startsWith("'") ? word.slice(1, -1).replaceAll("'\\''", "'") : word;
}

export function shellCommand({ node, program, nemHome }: Launcher, ...args: string[]): string {
  return `${nemHome ? `NEM_HOME=${quoted(nemHome)} ` : ""}${[node, program, ...args].map(quoted).join(" ")}`;
}

export function serverEntry({ node, program, nemHome }: Launcher): { command: string; args: string[]; env?: object } {
  return { command: node, args: [program, "mcp"], ...(nemHome && { env: { NEM_HOME: nemHome } }) };
}

/** Whether a command line is one that setup wrote, for this or an earlier place of nem. */
export function isOwn(command: unknown, subcommand: "hook" | "statusline"): command is string {
  return (
    typeof command === "string" && new RegExp(String.raw`[\\/]nem\.cjs'? ${subcommand}(?:$| --wrap )`).test(command)
  );
}

/** The paths of Node and of nem in a hook's command. */
export function programsIn(command: string): string[] {
  const words = command.match(/(?:'[^']*'|\\.|[^\s'\\])+/g) ?? [];
  return words.slice(-3, -1).map(unquoted);
}
