import type { Argv } from "yargs";
import { chatFromEnvironment } from "../../../app/eta/write.js";
import type { Context } from "../context.js";
import { withScope } from "../scope.js";

export function register(program: Argv, context: Context): Argv {
  return program.command(
    "mcp",
    "Serve nem's tools to an agent over stdio (`nem setup` installs it)",
    (command) => command.example("claude mcp add nem -- nem mcp", "Register it by hand"),
    async () => {
      const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
      const { createServer } = await import("../../mcp/server.js");
      const { cwd, dataFolder, variables } = context;
      const task = { file: undefined, chat: chatFromEnvironment(variables), cwd, dataFolder };
      await createServer({ task, withScope: (args, work) => withScope(context, args, work) }).connect(
        new StdioServerTransport(),
      );
    },
  );
}
