import { claude } from "./claude/index.js";
import { claudeLog } from "./claude/log.js";
import { codex } from "./codex/index.js";
import type { Source } from "./source.js";
import { table } from "./table/index.js";

/** The first that claims one of a file's records reads the file. */
export const SOURCES: readonly Source[] = [claude, claudeLog, codex, table];
