import { type Fields, fields, list } from "../../core/fields.js";
import { isProgram, type Launcher } from "./launcher.js";

/** Whether an MCP server's entry starts nem in the way that setup writes it. */
export function runsProgram(server: unknown): boolean {
  return list(fields(server).args).some(isProgram);
}

/** The keys of the entry that setup decides. Arguments and variables that were added to them are kept. */
export function serverKeys({ node, program, nemHome }: Launcher, server: unknown): Fields {
  const { args, env } = fields(server);
  const { NEM_HOME: oldHome, ...others } = fields(env);
  const hasOnlyOldHome = oldHome !== undefined && Object.keys(others).length === 0;
  return {
    command: node,
    args: runsProgram(server) ? list(args).map((word) => (isProgram(word) ? program : word)) : [program, "mcp"],
    env: nemHome ? { ...fields(env), NEM_HOME: nemHome } : env && !hasOnlyOldHome ? others : undefined,
  };
}
