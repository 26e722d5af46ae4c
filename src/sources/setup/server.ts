import { type Fields, fields, list, text } from "../../core/fields.js";
import { isNode, isNemScript, type Launcher } from "./launcher.js";

/** Whether an MCP server's entry starts nem in the way that setup writes it, and not through a program of the user's. */
export function startsNemDirectly(server: unknown): boolean {
  const { command, args } = fields(server);
  const script = list(args).find((word) => !text(word).startsWith("-"));
  return isNode(text(command)) && isNemScript(script);
}

/** The keys of the entry that setup decides. Arguments and variables that were added to them are kept. */
export function buildServerKeys({ node, program, nemHome }: Launcher, server: unknown): Fields {
  const { args, env } = fields(server);
  const { NEM_HOME: oldHome, ...others } = fields(env);
  const hasOnlyOldHome = oldHome !== undefined && Object.keys(others).length === 0;
  return {
    command: node,
    args: startsNemDirectly(server) ? list(args).map((word) => (isNemScript(word) ? program : word)) : [program, "mcp"],
    env: nemHome ? { ...fields(env), NEM_HOME: nemHome } : env && !hasOnlyOldHome ? others : undefined,
  };
}
