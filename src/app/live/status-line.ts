import { formatTurn, formatWindow, MINUTE_MS } from "../../core/format.js";
import { nameProjects } from "../../core/projects.js";
import type { ClientStatus } from "../../sources/claude-code/processes.js";
import { chatsInNeed } from "../../store/queries.js";
import type { Db } from "../../store/schema.js";
import { printable } from "../../ui/render/text.js";
import type { Config } from "../config.js";
import { CURRENT_FOR_MS } from "../ingest/hook-reports.js";
import { isExcluded } from "../scope/history.js";
import type { Outlook } from "./chat-progress.js";
import { type Glance, glance } from "./current-chat.js";

/** A finished chat is news for this long. A question stays until it is answered. */
const READY_IS_NEWS_MS = 15 * MINUTE_MS;

/** `working 2m10s · 40s-6m left · web needs input` */
export function statusLine(at: Glance, clients: ReadonlyMap<string, ClientStatus>): Promise<string> {
  return glance({ ...at, client: clients.get(at.chat), withOthers: true }, async (outlook, db) => {
    const parts = [...ownParts(outlook, at.nowMs), await othersNote(db, at, clients)];
    return printable(parts.filter(Boolean).join(" · "));
  });
}

function ownParts(outlook: Outlook | null, nowMs: number): (string | false | undefined | null)[] {
  if (!outlook) return ["ready"];
  const { state, sinceMs, window, unusual } = outlook;
  return [
    `${state.replace("-", " ")} ${formatTurn(nowMs - sinceMs)}`,
    window && `${formatWindow(window.min_s * 1000, window.max_s * 1000)} left`,
    unusual && `unusually ${unusual}`,
  ];
}

async function othersNote(
  db: Db,
  { chat, config, nowMs }: Glance,
  clients: ReadonlyMap<string, ClientStatus>,
): Promise<string> {
  const others = (await chatsInNeed(db, nowMs - CURRENT_FOR_MS)).filter(({ id, project, state, state_ms: sinceMs }) => {
    const client = clients.get(id);
    const hasMovedOn = client?.status === "busy" && client.atMs > (sinceMs ?? 0);
    const isNews = state === "needs-input" || nowMs - (sinceMs ?? 0) < READY_IS_NEWS_MS;
    return id !== chat && isNews && !hasMovedOn && !isExcluded(project, config);
  });
  const first = others.find(({ state }) => state === "needs-input") ?? others[0];
  if (!first) return "";
  const more = others.length > 1 ? ` (+${others.length - 1})` : "";
  return `${nameOf(first.project, config)} ${first.state === "ready" ? "is ready" : "needs input"}${more}`;
}

const LONGEST_NAME = 24;

function nameOf(project: string | null, { aliases }: Config): string {
  const name = project && nameProjects([project], aliases).get(project)?.name;
  return name ? name.slice(0, LONGEST_NAME) : "another chat";
}
