import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fields, name, parseJson, time } from "../../core/fields.js";
import type { ProcessStatus } from "../../core/status/status.js";
import type { Environment } from "../../platform/environment.js";
import { claudeHome } from "./home.js";

const STATUSES = ["busy", "waiting", "idle"] as const;

/** What a running Claude Code says of itself. Only newer clients do, and it is not documented. */
export function processes(environment: Environment): Map<string, ProcessStatus> {
  const statuses = new Map<string, ProcessStatus>();
  const folder = join(claudeHome(environment), "sessions");
  try {
    for (const file of readdirSync(folder).filter((entry) => /^\d+\.json$/.test(entry))) {
      const session = fields(parseJson(readFileSync(join(folder, file), "utf8")));
      const [chat, status, atMs] = [
        name(session.sessionId),
        STATUSES.find((known) => known === session.status),
        time(session.statusUpdatedAt),
      ];
      if (chat && status && atMs > (statuses.get(chat)?.atMs ?? 0)) statuses.set(chat, { status, atMs });
    }
  } catch {
    // The folder is absent, or a file went away with its process. Hooks and transcripts still tell.
  }
  return statuses;
}
