/** In code mode the model's only tool is `exec`, which takes a script. The script calls the real tools. */

import type { Fields } from "../../core/fields.js";

/** A call of a real tool, with as much of its input as stands literally in the script. */
export type ToolUse = { readonly tool: string; readonly input: Fields };

/** A longer script is mostly a patch. */
export const SCRIPT_CHARS = 50_000;

const SHELL_TOOL = /^(?:exec_command|shell|shell_command)$/;

/** Codex's own tools may have a namespace, as `goals__update_goal` has. That of an MCP server is part of the name. */
const CALL = String.raw`\btools(?:\.|\[["'])(?:(?!mcp__)[a-z_]{1,40}__)?(?<tool>\w+)(?:["']\])?\s*\(`;
const FIELD = String.raw`["']?\b(?<field>cmd|command|session_id|cell_id|status|agent_type)["']?\s*[:=]\s*(?:String\.raw)?`;
const QUOTED = ['"', "'", "`"].map((mark) => String.raw`${mark}[^${mark}\\]*(?:\\[^][^${mark}\\]*)*${mark}?`).join("|");

/** Strings and comments are matched whole, so that a call which a patch only quotes is passed over. */
const TOKEN = new RegExp(String.raw`${CALL}|(?:${FIELD})?(?<literal>${QUOTED}|\b\d+)|\/\/.*`, "g");

export function findToolUses(script: string): ToolUse[] {
  const uses: { tool: string; input: Record<string, string> }[] = [];
  const namedCommands: string[] = [];
  const otherStrings: string[] = [];
  for (const { groups } of script.slice(0, SCRIPT_CHARS).matchAll(TOKEN)) {
    const { tool, field, literal } = groups ?? {};
    if (tool) uses.push({ tool, input: {} });
    if (literal === undefined) continue;
    const value = decodeLiteral(literal);
    const input = uses.at(-1)?.input;
    if (field === "cmd" || field === "command") namedCommands.push(value);
    else if (field && input) input[field] ??= value;
    else if (value !== literal && !value.startsWith("*** Begin Patch")) otherStrings.push(value);
  }
  // A command may stand apart from its call: in a variable, or in a list that the script maps over.
  const commands = namedCommands.length > 0 ? namedCommands : otherStrings;
  const shell = uses.find(({ tool }) => SHELL_TOOL.test(tool))?.tool;
  const others = uses.filter(({ tool }) => !SHELL_TOOL.test(tool));
  if (shell === undefined) return others;
  return [...(commands.length > 0 ? commands : [""]).map((cmd) => ({ tool: shell, input: { cmd } })), ...others];
}

function decodeLiteral(literal: string): string {
  if (/^\d/.test(literal)) return literal;
  return literal.slice(1, -1).replace(/\\(.)/gs, (_, escaped: string) => (escaped === "n" ? "\n" : escaped));
}
