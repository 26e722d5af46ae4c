import { antigravity } from "./antigravity.js";
import { claude } from "./claude/index.js";
import { claudeLog } from "./claude/log.js";
import { codex } from "./codex/index.js";
import { copilot } from "./copilot.js";
import { gemini } from "./gemini.js";
import { opencode } from "./opencode/index.js";
import { pi } from "./pi.js";
import type { Source } from "./source.js";
import { table } from "./table/index.js";

/** The first that claims one of a file's records reads the file. */
export const SOURCES: readonly Source[] = [claude, claudeLog, codex, opencode, gemini, antigravity, pi, copilot, table];

/** What `--source` takes, and what reports show. */
export const AGENTS = SOURCES.filter(({ agent }) => !agent).map(({ name }) => name);
