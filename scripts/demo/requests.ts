/** What the demo's user asks for, and the steps that each request takes. */
import type { Random } from "../../fixtures/random.js";
import type { Project } from "./backlog.js";

export type Step = {
  readonly thinkingS: number;
  readonly runningS: number;
  /** How long the step waits for permission. */
  readonly approvalS?: number;
} & (
  | { readonly tool: "Read" | "Grep" | "Edit" | "Agent" }
  | { readonly tool: "Bash"; readonly command: string; readonly output?: string; readonly fails?: boolean }
);

export type Request = { readonly prompt: string; readonly steps: readonly Step[]; readonly replyS: number };

type Action = "read" | "search" | "edit" | "delegate" | "check" | "failing-test" | "test" | "build";
export type Outline = readonly [prompt: string, ...actions: Action[]];

export const OPENINGS = [
  ["look at how this works today, and propose a plan", "search", "delegate", "read"],
  ["read the ticket and find the code that it touches", "search", "read", "read"],
  ["reproduce it first, and tell me what you find", "read", "edit", "failing-test"],
] as const satisfies readonly Outline[];

export const QUESTIONS = [
  ["is that safe to deploy?"],
  ["what would you do differently?"],
  ["why does this fail only in CI?", "read", "search"],
  ["where else do we rely on that?", "search"],
] as const satisfies readonly Outline[];

export const IMPLEMENT: Outline = ["implement it, with tests", "read", "edit", "edit", "failing-test", "edit", "test"];

export const CHANGES = [
  IMPLEMENT,
  ["fix the failing test", "read", "edit", "test"],
  ["rename it and update the callers", "search", "edit", "check"],
  ["handle the empty case too", "edit", "test"],
  ["make sure that it still builds", "build"],
  ["refactor this so that both paths share the code, then verify everything", "read", "edit", "edit", "test", "build"],
  ["review the whole diff and fix what you find", "delegate", "edit", "check"],
] as const satisfies readonly Outline[];

/** A shell command. `asks` is set if the project's settings do not allow it, so that it needs permission. */
type Command = { readonly command: string; readonly usualS: number; readonly asks?: true };

const COMMANDS: Readonly<Record<Project, Record<"check" | "test" | "build", Command>>> = {
  api: {
    check: { command: "npm run lint", usualS: 11 },
    test: { command: "npm test", usualS: 44, asks: true },
    build: { command: "docker build .", usualS: 85, asks: true },
  },
  web: {
    check: { command: "npm run typecheck", usualS: 16 },
    test: { command: "npm test", usualS: 21 },
    build: { command: "npm run build", usualS: 52 },
  },
  infra: {
    check: { command: "terraform validate", usualS: 5 },
    test: { command: "terraform plan", usualS: 33, asks: true },
    build: { command: "docker build .", usualS: 120, asks: true },
  },
};

/** `pace` scales the model's time: below 1 for a quick model. */
export function buildRequest(random: Random, [prompt, ...actions]: Outline, project: Project, pace: number): Request {
  const usualS = random.around(17 * pace, 0.55);
  const steps = actions.map((action): Step => {
    const thinkingS = random.around(action === "edit" ? 2 * usualS : 0.6 * usualS, 0.5);
    switch (action) {
      case "read":
        return { tool: "Read", thinkingS, runningS: random.around(0.2) };
      case "search":
        return { tool: "Grep", thinkingS, runningS: random.around(0.4) };
      case "edit":
        return { tool: "Edit", thinkingS, runningS: random.around(0.3) };
      case "delegate":
        return { tool: "Agent", thinkingS, runningS: random.around(130 * pace, 0.5) };
      default: {
        const fails = action === "failing-test";
        const { command, usualS, asks } = COMMANDS[project][fails ? "test" : action];
        const approvalS = asks && random.around(35, 1);
        return { tool: "Bash", command, fails, thinkingS, approvalS, runningS: random.around(usualS, 0.3) };
      }
    }
  });
  return { prompt, steps, replyS: random.around(usualS, 0.4) };
}

export function lengthS({ steps, replyS }: Request): number {
  return steps.reduce((total, { thinkingS, runningS }) => total + thinkingS + runningS, replyS);
}
