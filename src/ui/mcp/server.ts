/**
 * The MCP server. Each tool runs a use case and exposes some of its options. `answers.ts` turns the results into text.
 */

import type { Readable, Writable } from "node:stream";
import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { estimateReport } from "../../app/forecasts/estimate/estimate.js";
import { findCallingChat } from "../../app/forecasts/eta/choose-record.js";
import { writeEta } from "../../app/forecasts/eta/write.js";
import type { Host } from "../../app/host.js";
import { boardReport } from "../../app/live/board.js";
import { compareReport } from "../../app/reports/compare/compare.js";
import { profileReport } from "../../app/reports/profile/profile.js";
import { statsReport } from "../../app/reports/stats.js";
import { timelineReport } from "../../app/reports/timeline.js";
import { timesheetEntriesReport } from "../../app/reports/timesheet/timesheet.js";
import { explainFailure } from "../../app/store.js";
import { FILTER_NAMES } from "../../core/filters.js";
import { printableLines } from "../../core/printable.js";
import { buildOptionsSchema } from "../shared/option-schema.js";
import {
  compareAnswer,
  durationAnswer,
  estimateAnswer,
  profileAnswer,
  statusAnswer,
  timelineAnswer,
  timesheetAnswer,
} from "./answers.js";

const READ_ONLY = { readOnlyHint: true, openWorldHint: false };

/** The arguments that say whose work a report is about. */
const TARGET_ARGUMENTS = ["target", "client", "project"] as const;

/** The arguments of every tool that reports on the past. */
const SCOPE_ARGUMENTS = [...TARGET_ARGUMENTS, "since", "until", ...FILTER_NAMES] as const;

const minutes = z.number().min(0).optional();
const oneOrSeveral = z.union([z.string(), z.array(z.string())]).optional();

/** Starts to answer calls on the two streams, and goes on until the input ends. */
export function serveMcp(host: Host, input: Readable, output: Writable): void {
  // `serveStdio` serves both a client that begins with `initialize` and one that begins with `server/discover`.
  serveStdio(() => buildServer(host), { transport: new StdioServerTransport(input, output) });
}

function buildServer(host: Host): McpServer {
  const server = new McpServer({ name: "nem", version: manifest.version });
  // One call at a time: SQLite would block this thread while it waited for another call's lock.
  let queue: Promise<unknown> = Promise.resolve();
  const reply = async <Result>(
    run: () => Promise<Result>,
    say: (result: Result) => string,
  ): Promise<CallToolResult> => {
    const result = queue.then(run).catch((error) => Promise.reject(explainFailure(error, host) ?? error));
    // A failure reaches its own caller through `result`, and must not fail the calls queued behind it.
    queue = result.catch(() => undefined);
    return { content: [{ type: "text", text: printableLines(say(await result)) }] };
  };

  server.registerTool(
    "nem_duration",
    {
      description: "How long work with coding agents really took, measured from this user's transcripts.",
      inputSchema: buildOptionsSchema(statsReport.options, SCOPE_ARGUMENTS),
      annotations: READ_ONLY,
    },
    (args) => reply(() => statsReport.run(host, args), durationAnswer),
  );

  server.registerTool(
    "nem_timeline",
    {
      description:
        "When the work happened: the latest sessions of a project, or the turns of one chat with their slowest calls.",
      inputSchema: buildOptionsSchema(timelineReport.options, SCOPE_ARGUMENTS),
      annotations: READ_ONLY,
    },
    (args) => reply(() => timelineReport.run(host, args), timelineAnswer),
  );

  server.registerTool(
    "nem_profile",
    {
      description:
        "Why the work was slow: the agent's time by cause, the slowest commands, and what the user could change.",
      inputSchema: buildOptionsSchema(profileReport.options, SCOPE_ARGUMENTS),
      annotations: READ_ONLY,
    },
    (args) => reply(() => profileReport.run(host, args), profileAnswer),
  );

  server.registerTool(
    "nem_compare",
    {
      description: "Whether a change helped, or one model or version is slower, by more than chance.",
      inputSchema: buildOptionsSchema(compareReport.options, [...SCOPE_ARGUMENTS, "by", "between", "at"]),
      annotations: READ_ONLY,
    },
    (args) => reply(() => compareReport.run(host, args), compareAnswer),
  );

  server.registerTool(
    "nem_timesheet",
    {
      description: "Hours that the user can bill, by day and project, with what they were for. No minute counts twice.",
      // The schema is strict. If an agent made up an argument such as `customer` and nem ignored it, the agent would
      // get every client's hours.
      inputSchema: buildOptionsSchema(timesheetEntriesReport.options, [
        ...SCOPE_ARGUMENTS,
        "period",
        "by",
        "count",
        "round",
        "rounding",
      ]).strict(),
      annotations: READ_ONLY,
    },
    (args) => reply(() => timesheetEntriesReport.run(host, args), timesheetAnswer),
  );

  server.registerTool(
    "nem_estimate",
    {
      description:
        "Call this before giving any time estimate. Forecasts a turn, a whole task or a plan from this user's own history.",
      inputSchema: buildOptionsSchema(estimateReport.options, [...TARGET_ARGUMENTS, "unit", "phase", "within"]).extend({
        prompt: oneOrSeveral.describe(estimateReport.options.prompt.describe),
        guess: oneOrSeveral.describe(estimateReport.options.guess.describe),
        elapsed_minutes: minutes,
      }),
      annotations: READ_ONLY,
    },
    ({ elapsed_minutes, prompt = [], guess = [], ...args }) =>
      reply(
        () =>
          estimateReport.run(host, {
            ...args,
            prompt: [prompt].flat(),
            guess: [guess].flat(),
            elapsed: elapsed_minutes?.toFixed(5).concat("m"),
          }),
        estimateAnswer,
      ),
  );

  server.registerTool(
    "nem_status",
    {
      description:
        "What the user's agent chats are doing now, and how much of each usage limit is used. Call it before long or parallel work.",
      inputSchema: buildOptionsSchema(boardReport.options, TARGET_ARGUMENTS),
      annotations: READ_ONLY,
    },
    (args) => reply(() => boardReport.run(host, args), statusAnswer),
  );

  server.registerTool(
    "nem_eta_write",
    {
      description: "Tell the user when you will next need them. Give your guess, and nem weighs it with their history.",
      inputSchema: buildOptionsSchema(writeEta.options, ["state", "phase", "chat", "guess"]).extend({
        min: minutes.describe("Minutes at the least, if you know better than history"),
        max: minutes.describe("Minutes at the most"),
        from_history: z.boolean().optional().describe("Default: true, unless min and max are given"),
      }),
      annotations: { destructiveHint: false, openWorldHint: false },
    },
    ({ min, max, from_history = min === undefined && max === undefined, ...args }, { mcpReq }) =>
      reply(
        () =>
          writeEta.run(host, {
            ...args,
            chat: args.chat || findCallingChat(mcpReq._meta),
            min: min?.toString(),
            max: max?.toString(),
            "from-history": from_history,
          }),
        ({ eta, caveat }) => [eta.text, caveat].filter(Boolean).join("\n"),
      ),
  );

  return server;
}
