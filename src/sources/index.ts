import { antigravity } from "./antigravity/transcript.js";
import { claudeLog } from "./claude-code/log.js";
import { claude } from "./claude-code/transcript.js";
import { codex } from "./codex/transcript.js";
import { copilot } from "./copilot-cli/transcript.js";
import { gemini } from "./gemini-cli/transcript.js";
import { opencode } from "./opencode/transcript.js";
import { pi } from "./pi/transcript.js";
import type { Source } from "./source.js";
import { table } from "./table/transcript.js";

/** The first that claims one of a file's records reads the file. */
export const SOURCES: readonly Source[] = [claude, claudeLog, codex, opencode, gemini, antigravity, pi, copilot, table];

/** What `--source` takes, and what reports show. */
export const AGENTS = SOURCES.filter(({ agent }) => !agent).map(({ name }) => name);
