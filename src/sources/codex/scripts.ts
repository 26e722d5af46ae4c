/** In code mode the model's only tool is `exec`, which takes a script. This file finds the real tools that it calls. */

import type { Fields } from "../../core/fields.js";

/** A call of a real tool, with those parts of its input that the script writes as literals. */
export type ToolUse = { readonly tool: string; readonly input: Fields };

/** Only this much of a script is read. A longer one is mostly a patch. */
export const SCRIPT_CHARS = 50_000;

const SHELL_TOOL = /^(?:exec_command|shell|shell_command)$/;

/**
 * Matches a call, such as `tools.exec_command(`. The namespace of Codex's own tools is dropped, so `goals__update_goal`
 * gives `update_goal`. An MCP server's namespace stays in the name.
 */
const CALL = String.raw`\btools(?:\.|\[["'])(?:(?!mcp__)[a-z_]{1,40}__)?(?<tool>\w+)(?:["']\])?\s*\(`;
/** The name of an input's field or of a variable, before its value: `cmd: `. */
const FIELD = String.raw`["']?\b(?<field>cmd|command|session_id|cell_id|status|agent_type)["']?\s*[:=]\s*(?:String\.raw)?`;
/** A string in any of JavaScript's quotes. Its closing quote may have been cut off. */
const QUOTED = ['"', "'", "`"].map((mark) => String.raw`${mark}[^${mark}\\]*(?:\\[^][^${mark}\\]*)*${mark}?`).join("|");

/**
 * A call, a literal or a comment. Strings and comments are matched whole, so that a call which they quote is passed
 * over.
 */
const TOKEN = new RegExp(String.raw`${CALL}|(?:${FIELD})?(?<literal>${QUOTED}|\b\d+)|\/\/.*`, "g");

/** Lists the tools that a script uses: its shell commands first, and then its other calls. */
export function findToolUses(script: string): ToolUse[] {
  const uses: { tool: string; input: Record<string, string> }[] = [];
  const namedCommands: string[] = [];
  const otherStrings: string[] = [];
  for (const { groups } of script.slice(0, SCRIPT_CHARS).matchAll(TOKEN)) {
    const { tool, field, literal } = groups ?? {};
    if (tool) uses.push({ tool, input: {} });
    if (literal === undefined) continue;
    const isNumber = /^\d/.test(literal);
    const value = isNumber ? literal : decodeString(literal);
    const latestInput = uses.at(-1)?.input;
    if (field === "cmd" || field === "command") namedCommands.push(value);
    else if (field && latestInput) latestInput[field] ??= value;
    else if (!isNumber && !value.startsWith("*** Begin Patch")) otherStrings.push(value);
  }

  const shellTool = uses.find(({ tool }) => SHELL_TOOL.test(tool))?.tool;
  if (shellTool === undefined) return uses;
  // A command's text may be outside its call: in a variable, or in a list that the script maps over.
  const commands = namedCommands.length > 0 ? namedCommands : otherStrings;
  // A shell call counts even if its command is not written out.
  if (commands.length === 0) commands.push("");
  const shellUses = commands.map((cmd) => ({ tool: shellTool, input: { cmd } }));
  return [...shellUses, ...uses.filter(({ tool }) => !SHELL_TOOL.test(tool))];
}

function decodeString(literal: string): string {
  return literal.slice(1, -1).replace(/\\(.)/gs, (_, escaped: string) => (escaped === "n" ? "\n" : escaped));
}
