import type { Call, EventData, ToolActivity } from "../../core/events.js";
import { amount, type Fields, fields, text } from "../../core/fields.js";
import { hashBucket } from "../../core/hash.js";
import type { Projection } from "../../platform/reading/projection.js";
import { wholeFields } from "../../platform/reading/projection.js";
import { subagentName } from "./known-names.js";
import { classifyCommand, readCommandLine } from "./shell.js";

/** Every agent's tool names, in lower case without underscores or a version. */
const TOOLS: Readonly<Partial<Record<ToolActivity | "shell", string>>> = {
  shell:
    "bash powershell shell shellcommand execcommand localshell runshellcommand runcommand runcommands execute " +
    "executecommand executebash terminal runinterminal runterminalcmd runterminalcommand developershell",
  read:
    "read readfile readfiles readmanyfiles view viewfile viewimage notebookread webfetch fetch readurlcontent " +
    "fetchurl fetchwebcontent webextract fsread",
  search:
    "grep glob ls list find listdir listdirectory grepsearch searchfilecontent findbyname codebasesearch " +
    "websearch googlewebsearch searchweb codesearch lsp rg searchfiles searchcodebase filesearch globfilesearch " +
    "listfilestoplevel listfilesrecursive",
  plan: "todowrite taskcreate updateplan writetodos updatetodo enterplanmode todolist settodolist updatetodolist",
  edit:
    "edit multiedit write create notebookedit applypatch patch replace writefile strreplace " +
    "writetofile replacefilecontent multireplacefilecontent editor editfile createfile searchreplace fswrite " +
    "strreplacefile replacestringinfile editedexistingfile newfilecreated applieddiff",
  delegate: "agent task workflow spawnagent invokesubagent invokeagent delegate delegatetask newtask usesubagent",
  wait: "taskoutput bashoutput monitor schedulewakeup waitagent readagent sleep",
};

/** These stop the agent until the person answers. */
const QUESTIONS = /^(?:ask(?:user|userquestion|question|followupquestion)|question|clarify|exit(?:plan|spec)mode)$/;

export function isQuestionTool(tool: string): boolean {
  return QUESTIONS.test(plainNameOf(tool));
}

function plainNameOf(tool: string): string {
  return tool.toLowerCase().replace(/_v\d$|_/g, "");
}

const KINDS = new Map(
  Object.entries(TOOLS).flatMap(([kind, names]) =>
    names.split(" ").map((tool) => [tool, kind as ToolActivity | "shell"]),
  ),
);

type Result = Extract<EventData, { kind: "result" }>;

type Tool = { readonly plainName: string; readonly kind: ToolActivity | "shell"; lastCall?: Call };
const known = new Map<string, Tool>();

function recognise(tool: string): Tool {
  const plainName = plainNameOf(tool);
  const found = { plainName, kind: KINDS.get(plainName) ?? "other" };
  known.set(tool, found);
  return found;
}

/** What `callEvent` reads of an input. */
export const TOOL_INPUT: Projection = {
  ...wholeFields("command cmd CommandLine status timeout timeout_ms subagent_type agent_type"),
  todos: wholeFields("status"),
  plan: wholeFields("status"),
};

/** What is kept of a tool call: its name and purpose, and nothing of its input. */
export function createCallEvent(tool: string, input: Fields, model: string | undefined, usualTimeoutMs?: number): Call {
  const recognised = known.get(tool) ?? recognise(tool);
  const { plainName, kind, lastCall } = recognised;
  // Codex has an `exec` too, which takes a script.
  if (kind === "shell" || (plainName === "exec" && typeof input.command === "string")) {
    const { activity, program, name, sleepS } = classifyCommand(readCommandLine(input).slice(0, LONGEST_COMMAND));
    const timeoutMs = amount(input.timeout_ms) ?? (usualTimeoutMs && (amount(Number(input.timeout)) || usualTimeoutMs));
    return { kind: "call", tool, activity, model, program: hashBucket(program), name, sleepS, timeoutMs };
  }
  // Calls that are alike share one object, which is quicker to keep and to pack.
  const call: Call = lastCall && lastCall.model === model ? lastCall : { kind: "call", tool, activity: kind, model };
  recognised.lastCall = call;
  if (kind === "delegate") return { ...call, name: subagentName(text(input.subagent_type ?? input.agent_type)) };
  if (plainName === "taskcreate") return { ...call, todoChange: 1 };
  if (plainName === "taskupdate" && isClosed(input)) return { ...call, todoChange: -1 };
  const items = input.todos ?? input.plan;
  if (kind !== "plan" || !Array.isArray(items)) return call;
  // Ticking an item off is bookkeeping. Only a fresh list is planning.
  const todos = items.filter((item) => !isClosed(fields(item))).length;
  return { ...call, activity: todos === items.length ? "plan" : "other", todos };
}

function isClosed({ status }: Fields): boolean {
  return status === "completed" || status === "cancelled" || status === "deleted";
}

/** What follows is a here-document or a script, which says little of the command's purpose. */
const LONGEST_COMMAND = 600;

const PLAIN_RESULT: Result = { kind: "result" };

export function createResultEvent(failed: true | undefined, ranMs: number | undefined, unasked?: true): Result {
  return failed || unasked || ranMs !== undefined ? { kind: "result", failed, ranMs, unasked } : PLAIN_RESULT;
}
