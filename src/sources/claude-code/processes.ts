import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fields, name, parseJson, time } from "../../core/fields.js";
import type { Standing } from "../../core/status/from-transcript.js";
import type { Environment } from "../../platform/environment.js";
import { claudeHome } from "./transcript.js";

/** What a running Claude Code says of itself. Only newer clients do, and it is not documented. */
export type ClientStatus = { readonly status: string; readonly atMs: number };

export function clientStatuses(environment: Environment): Map<string, ClientStatus> {
  const statuses = new Map<string, ClientStatus>();
  const folder = join(claudeHome(environment), "sessions");
  try {
    for (const file of readdirSync(folder).filter((entry) => /^\d+\.json$/.test(entry))) {
      const session = fields(parseJson(readFileSync(join(folder, file), "utf8")));
      const [chat, status, atMs] = [name(session.sessionId), name(session.status), time(session.statusUpdatedAt)];
      if (chat && status && atMs > (statuses.get(chat)?.atMs ?? 0)) statuses.set(chat, { status, atMs });
    }
  } catch {
    // The folder is absent, or a file went away with its process. Hooks and transcripts still tell.
  }
  return statuses;
}

/** It alone shows an Esc before any output and, with no hooks, a permission prompt. */
export function withClientStatus(standing: Standing, client: ClientStatus | undefined, nowMs: number): Standing {
  if (!client || client.atMs <= standing.evidenceMs || client.atMs > nowMs) return standing;
  const { state, running } = standing;
  const since = { sinceMs: client.atMs, evidenceMs: client.atMs };
  if (client.status === "waiting" && state !== "needs-input" && running)
    return { ...since, state: "needs-input", running };
  if (client.status === "idle" && state !== "ready") return { ...since, state: "ready", running: null };
  if (client.status === "busy" && state === "needs-input") {
    return { ...since, state: "working", sinceMs: running?.startedAtMs ?? client.atMs, running };
  }
  return standing;
}
