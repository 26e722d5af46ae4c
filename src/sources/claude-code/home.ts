import { join } from "node:path";
import type { Environment } from "../../platform/environment.js";

export function claudeHome({ home, variables }: Environment): string {
  return variables.CLAUDE_CONFIG_DIR?.split(",")[0]?.trim() || join(home, ".claude");
}
export function isTranscriptPath(path: string): boolean {
  return path.endsWith(".jsonl") && !/[\\/](?:(?:tool-results|memory)[\\/][^\\/]*|journal\.jsonl)$/.test(path);
}
