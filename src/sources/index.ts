import { claude } from "./claude/index.js";
import { codex } from "./codex/index.js";
import type { Source } from "./source.js";

export const SOURCES: readonly Source[] = [claude, codex];
