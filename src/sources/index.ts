/** The list of every agent that nem reads. */

import type { ProcessStatus } from "../core/status/process.js";
import type { Environment } from "../platform/environment.js";
import { amp } from "./amp.js";
import { antigravity } from "./antigravity.js";
import { claudeCode } from "./claude-code/index.js";
import { cline, kilo, roo } from "./cline/index.js";
import { codex } from "./codex/index.js";
import { copilotCli } from "./copilot-cli/index.js";
import { cursor } from "./cursor/index.js";
import { droid } from "./droid.js";
import { geminiCli } from "./gemini-cli/index.js";
import { goose } from "./goose.js";
import { hermes } from "./hermes.js";
import { kimiCode } from "./kimi-code.js";
import { kiroCli } from "./kiro-cli.js";
import { openclaw } from "./openclaw.js";
import { opencode } from "./opencode/index.js";
import { pi } from "./pi/index.js";
import { qwenCode } from "./qwen-code/index.js";
import type { Source } from "./source.js";
import { table } from "./table/index.js";
import { vscodeCopilot } from "./vscode-copilot/index.js";

/**
 * The first source that claims a record reads it. So an agent must be listed before any agent whose format it imitates.
 */
export const SOURCES: readonly Source[] = [
  codex,
  qwenCode,
  geminiCli,
  cursor,
  vscodeCopilot,
  copilotCli,
  claudeCode,
  cline,
  roo,
  kilo,
  opencode,
  antigravity,
  openclaw,
  pi,
  droid,
  kimiCode,
  kiroCli,
  goose,
  hermes,
  amp,
  table,
];

export const FORMATS = SOURCES.flatMap(({ formats }) => formats);

export function findSource(name: string): Source | undefined {
  return SOURCES.find((source) => source.name === name);
}

/** What the agents' own files say of their processes, by chat. This is cheap enough to call every second. */
export function listAgentProcesses(environment: Environment): Map<string, ProcessStatus> {
  return new Map(SOURCES.flatMap(({ processes }) => [...(processes?.(environment) ?? [])]));
}
