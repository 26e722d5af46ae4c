import { hooks as claudeCode } from "./claude-code/hooks.js";
import { hooks as codex } from "./codex/hooks.js";
import { hooks as copilotCli } from "./copilot-cli/hooks.js";
import { hooks as cursor } from "./cursor/hooks.js";
import { hooks as geminiCli } from "./gemini-cli/hooks.js";
import { hooks as opencode } from "./opencode/hooks.js";
import { hooks as pi } from "./pi/hooks.js";
import { hooks as qwenCode } from "./qwen-code/hooks.js";
import type { Hooks } from "./source.js";
import { hooks as vscodeCopilot } from "./vscode-copilot/hooks.js";

/** The first that claims a payload reads it. So an agent stands before any whose payload it imitates. */
export const HOOKS: readonly Hooks[] = [
  codex,
  qwenCode,
  geminiCli,
  cursor,
  vscodeCopilot,
  copilotCli,
  claudeCode,
  opencode,
  pi,
];
