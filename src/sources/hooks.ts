/**
 * What a hook needs to know about every agent. This is separate from `index.ts`, so that a hook loads no transcript
 * reader.
 */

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

/**
 * The first entry that claims a payload reads it. So an agent must be listed before any agent whose payload it
 * imitates.
 */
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

/**
 * The environment variables that move agents' files. A hook passes them on to the follower that it starts, which could
 * not find the files otherwise. A test checks this list against the variables that the sources look up.
 */
export const PLACE_VARIABLES: readonly string[] = [
  "CLAUDE_CONFIG_DIR",
  "CLINE_DATA_DIR",
  "CLINE_DIR",
  "CLINE_SESSION_DATA_DIR",
  "CODEX_HOME",
  "COPILOT_HOME",
  "CURSOR_CONFIG_DIR",
  "FACTORY_HOME_OVERRIDE",
  "GEMINI_CLI_HOME",
  "GOOSE_PATH_ROOT",
  "HERMES_HOME",
  "KILO_DB",
  "KIMI_CODE_HOME",
  "KIMI_SHARE_DIR",
  "KIRO_HOME",
  "OPENCLAW_HOME",
  "OPENCLAW_STATE_DIR",
  "OPENCODE_DB",
  "PI_CODING_AGENT_DIR",
  "PI_CODING_AGENT_SESSION_DIR",
  "QWEN_HOME",
  "QWEN_RUNTIME_DIR",
  "VSCODE_PORTABLE",
];
