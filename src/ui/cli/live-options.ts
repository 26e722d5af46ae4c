/** The options of `nem hook` and `nem statusline`. They are parsed here without yargs, which is slow to load. */

import { resolve } from "node:path";
import { parseArgs } from "node:util";
import type { Host } from "../../app/host.js";
import type { Options, Values } from "../../app/use-case.js";

const NEM_HOME = { "nem-home": { describe: "The data folder, where NEM_HOME cannot be set" } } as const;

export const HOOK_OPTIONS = {
  source: { describe: "The agent that calls, where its payload does not show it" },
  ...NEM_HOME,
} as const satisfies Options;

export const STATUS_LINE_OPTIONS = {
  wrap: { describe: "Your own status line command, shown before nem's" },
  "wrap-encoded": { describe: "The same in Base64, which no shell alters" },
  ...NEM_HOME,
} as const satisfies Options;

const LIVE_OPTIONS = { ...HOOK_OPTIONS, ...STATUS_LINE_OPTIONS };

type LiveValues = Partial<Values<typeof LIVE_OPTIONS>>;

/**
 * Parses the known options and ignores any others. `isPlain` is true if every argument was a known option with its
 * value. If it is false, the launcher leaves `nem statusline` to yargs.
 */
export function parseLiveOptions(args: readonly string[]): { readonly values: LiveValues; readonly isPlain: boolean } {
  const options = Object.fromEntries(Object.keys(LIVE_OPTIONS).map((name) => [name, { type: "string" } as const]));
  // Parsing is not strict, since a hook must not fail, whatever arguments an agent's settings pass to it.
  const { tokens } = parseArgs({ args: [...args], options, strict: false, tokens: true });
  const known: [name: string, value: string][] = [];
  for (const token of tokens) {
    if (token.kind === "option" && Object.hasOwn(options, token.name) && token.value !== undefined)
      known.push([token.name, token.value]);
  }
  return { values: Object.fromEntries(known), isPlain: known.length === tokens.length };
}

export function withNemHome(host: Host, { "nem-home": folder }: LiveValues): Host {
  return folder ? { ...host, dataFolder: resolve(host.cwd, folder) } : host;
}

/** The user's own status line command, from `--wrap` or `--wrap-encoded`. */
export function readWrappedCommand({ wrap, "wrap-encoded": encoded }: LiveValues): string | undefined {
  return encoded === undefined ? wrap : Buffer.from(encoded, "base64").toString();
}
