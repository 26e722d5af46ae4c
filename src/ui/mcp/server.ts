import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { estimate } from "../../app/estimate/estimate.js";
import { statusOf } from "../../app/eta/show.js";
import { declaredWindow, type Task, writeEta } from "../../app/eta/write.js";
import type { Scope } from "../../app/scope/scope.js";
import { projectAt } from "../../app/scope/target.js";
import { stats } from "../../app/stats/stats.js";
import { timeline } from "../../app/timeline.js";
import { MINUTE_MS } from "../../core/format.js";
import { PHASES } from "../../core/phases.js";
import { STATES } from "../../core/status/from-transcript.js";
import { printableLines } from "../render/text.js";
import { durationAnswer, estimateAnswer, timelineAnswer } from "./answers.js";

/** What the server is given of the command line that started it. */
export type Host = {
  readonly task: Task;
  withScope<T>(
    args: { target?: string; since?: string; until?: string },
    work: (scope: Scope) => Promise<T>,
  ): Promise<T>;
};

const target = z
  .string()
  .max(4096)
  .optional()
  .describe("A project name, a path ('.' is this project) or a chat id. Default: everything");
const moment = z.string().max(80).optional();
const range = {
  since: moment.describe("A date (2026-03-09) or an age (7d)"),
  until: moment.describe("A date, included"),
};
const minutes = z.number().min(0).optional();
const READS = { readOnlyHint: true, openWorldHint: false };

export function createServer(host: Host): McpServer {
  const server = new McpServer({ name: "nem", version: manifest.version });
  // One call at a time: SQLite would block this thread while it waited for another call's lock.
  let queue: Promise<unknown> = Promise.resolve();
  const answer = (
    args: Parameters<Host["withScope"]>[0],
    work: (scope: Scope) => Promise<string>,
  ): Promise<CallToolResult> => {
    const text = queue.then(() => host.withScope(args, work));
    queue = text.catch(() => undefined);
    return text.then((said) => ({ content: [{ type: "text", text: printableLines(said) }] }));
  };

  server.registerTool(
    "nem_duration",
    {
      description: "How long work with coding agents really took, measured from this user's transcripts.",
      inputSchema: { target, ...range },
      annotations: READS,
    },
    (args) => answer(args, async (scope) => durationAnswer(await stats(scope, "project"), scope)),
  );

  server.registerTool(
    "nem_timeline",
    {
      description: "When the work happened: the latest sessions of a project, or the turns of one chat.",
      inputSchema: { target, ...range },
      annotations: READS,
    },
    (args) => answer(args, async (scope) => timelineAnswer(await timeline(scope), scope)),
  );

  server.registerTool(
    "nem_estimate",
    {
      description:
        "Call this before giving any time estimate. Forecasts a turn or a whole task from this user's own history.",
      inputSchema: {
        target,
        prompt: z.string().optional().describe("The request to forecast"),
        unit: z.enum(["turn", "chat"]).optional().describe("'chat' is a whole task, in active time. Default: one turn"),
        phase: z.enum(PHASES).optional(),
        elapsed_minutes: minutes,
      },
      annotations: READS,
    },
    ({ target, elapsed_minutes, ...question }) =>
      answer({ target }, async (scope) => {
        const elapsedMs = elapsed_minutes === undefined ? undefined : elapsed_minutes * MINUTE_MS;
        return estimateAnswer(
          await estimate(scope, { ...question, elapsedMs }, projectAt(scope.history, host.task.cwd)),
        );
      }),
  );

  server.registerTool(
    "nem_eta_write",
    {
      description:
        "Tell the user when you will next need them. With no min and max, the window comes from their history.",
      inputSchema: {
        state: z.enum(STATES),
        phase: z.enum(PHASES),
        min: minutes.describe("Minutes at the least, if you know better than history"),
        max: minutes.describe("Minutes at the most"),
        from_history: z.boolean().optional().describe("Default: true, unless min and max are given"),
        chat: z.string().max(200).optional().describe("Default: this chat"),
      },
      annotations: { destructiveHint: false, openWorldHint: false },
    },
    ({ state, phase, min, max, from_history, chat }) =>
      answer({}, async (scope) => {
        const declared = declaredWindow(min?.toString(), max?.toString(), from_history === true);
        const window = declared ?? (from_history === false ? undefined : "history");
        const { record, caveat } = await writeEta(
          scope,
          { ...host.task, chat: chat ?? host.task.chat },
          { state, phase, window },
        );
        return [statusOf(record, scope.nowMs).text, caveat].filter(Boolean).join("\n");
      }),
  );
  return server;
}
