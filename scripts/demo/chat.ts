/** Writes the demo's requests into a transcript, as Claude Code or Codex would. */

import { ClaudeTranscript } from "../../fixtures/builders/claude.js";
import { CodexTranscript } from "../../fixtures/builders/codex.js";
import { type Transcript, uuidOf } from "../../fixtures/builders/transcript.js";
import type { Random } from "../../fixtures/random.js";
import type { Project } from "./backlog.js";
import { buildRequest, lengthS, type Outline, type Request, type Step } from "./requests.js";

/** How long each model thinks, relative to the usual time. */
const PACES = { "claude-opus": 1.25, "claude-sonnet": 0.65, "gpt-codex": 1.1 };
export type Model = keyof typeof PACES;

export type ChatPlan = {
  readonly title: string;
  readonly project: Project;
  readonly branch: string;
  readonly model: Model;
  readonly startMs: number;
  readonly headless?: boolean;
};

const GUESSES_TOO_LONG_BY = 3;
const ROUND_MINUTES = [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 45];
const CODEX_COMMANDS = { Read: "cat src/index.ts", Grep: "rg -n TODO src", Agent: "rg --files" };

export class DemoChat {
  readonly main: ClaudeTranscript | CodexTranscript;
  private readonly subagents: ClaudeTranscript[] = [];

  constructor(
    private readonly random: Random,
    readonly plan: ChatPlan,
  ) {
    const { title, project, branch, model, startMs, headless } = plan;
    const id = uuidOf(`${title} ${startMs}`);
    const options = { start: startMs, cwd: `/code/${project}` };
    this.main =
      model === "gpt-codex"
        ? new CodexTranscript(id, { ...options, header: { git: { branch }, source: headless ? "exec" : "cli" } })
        : new ClaudeTranscript(id, { ...options, branch, model, headless });
    this.main.title(title);
  }

  get transcripts(): Transcript[] {
    return [this.main, ...this.subagents];
  }

  request(outline: Outline): Request {
    return buildRequest(this.random, outline, this.plan.project, PACES[this.plan.model]);
  }

  /** Writes a whole turn, which begins after a pause of `pauseS`. */
  turn(pauseS: number, request: Request): this {
    const { main, random } = this;
    main.prompt(pauseS, request.prompt);
    if (!this.plan.headless && request.steps.length > 1 && random.next() < 0.75) this.guess(lengthS(request));
    for (const step of request.steps) this.step(step);
    main.reply(request.replyS);
    return this;
  }

  step(step: Step): void {
    if (this.main instanceof CodexTranscript) codexStep(this.main, step);
    else this.claudeStep(this.main, step);
  }

  private guess(leftS: number): void {
    const minutes = this.random.around((GUESSES_TOO_LONG_BY * leftS) / 60, 0.3);
    const said = ROUND_MINUTES.reduce((best, one) => (Math.abs(one - minutes) < Math.abs(best - minutes) ? one : best));
    this.main.say(this.random.around(3, 0.3), `ETA ~${said}m`);
  }

  private claudeStep(chat: ClaudeTranscript, step: Step): void {
    const { tool, thinkingS, runningS, approvalS } = step;
    chat.call(thinkingS, tool, tool === "Bash" ? { command: step.command, timeout: 600_000 } : {});
    if (tool === "Agent") {
      chat.result(runningS, { status: "completed", agentId: this.subagent(runningS) });
      return;
    }
    const isAsked = approvalS !== undefined && !this.plan.headless;
    if (isAsked) chat.approve(approvalS);
    chat.outcome(runningS, { ...(tool === "Bash" && { content: step.output, failed: step.fails }), approved: isAsked });
    // The web project formats and lints after each edit.
    if (tool === "Edit" && this.plan.project === "web") chat.hook(this.random.around(8, 0.25), "PostToolUse");
  }

  private subagent(runningS: number): string {
    const { project, branch, model, headless } = this.plan;
    const { id, atMs } = this.main;
    const agent = uuidOf(`${id} ${atMs}`).slice(0, 8);
    const subagent = new ClaudeTranscript(id, { start: atMs, cwd: `/code/${project}`, branch, model, headless, agent });
    subagent.prompt(0, "survey the code, and report");
    subagent.call(0.2 * runningS, "Grep").result(0.3);
    subagent.call(0.3 * runningS, "Read").result(0.2);
    this.subagents.push(subagent.reply(0.5 * runningS - 1));
    return agent;
  }
}

function codexStep(chat: CodexTranscript, step: Step): void {
  if (step.tool === "Edit") chat.call(step.thinkingS, "apply_patch").result(step.runningS);
  else if (step.tool === "Bash") {
    const output = `Process exited with code ${step.fails ? 1 : 0}\nOutput:\n${step.output ?? ""}`;
    chat.call(step.thinkingS, "exec_command", { cmd: step.command }).result(step.runningS, output);
  } else {
    // Codex has no subagent here, and so thinks the matter through itself.
    const ownS = step.tool === "Agent" ? step.runningS / 2 : 0;
    chat.call(step.thinkingS + ownS, "exec_command", { cmd: CODEX_COMMANDS[step.tool] }).result(0.3);
  }
}
