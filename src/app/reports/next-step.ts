/** Chooses the one command that bare `nem` suggests running next, from what the history shows. */

import { existsSync } from "node:fs";
import { count } from "../../core/numbers.js";
import { listMishaps } from "../../core/status/state.js";
import { DAY_MS, formatTurn } from "../../core/time/durations.js";
import { findSource } from "../../sources/index.js";
import { listLiveChats } from "../live/live-chats.js";
import { listStalls } from "../runs/stalls.js";
import { listChatsInRange, type Scope } from "../scope/scope.js";
import type { Figures } from "../scope/tally.js";

export type NextStep = { readonly because: string; readonly command: string };

const RECENT_DAYS = 7;
const SLOW_TURN_S = 300;

export async function suggestNextStep(scope: Scope, { turn_p90_s }: Figures): Promise<NextStep> {
  const liveChats = scope.isDemo ? [] : await listLiveChats(scope, { withWindows: false });
  const statuses = liveChats.map(({ status }) => status).filter(({ isCurrent }) => isCurrent);
  const stopped = listMishaps(statuses).length;
  if (stopped > 0) {
    const because = `${count(stopped, "chat has", "chats have")} crashed, failed or hit a limit. To see which`;
    return { because, command: "nem watch" };
  }
  const recent = { ...scope, range: { startMs: scope.nowMs - RECENT_DAYS * DAY_MS, endMs: Infinity } };
  const stalls = await listStalls(recent);
  const chats = await listChatsInRange(recent);
  if (stalls.length > 0) {
    const because = `${count(stalls.length, "unattended run")} ended badly in the last ${RECENT_DAYS} days. To see why`;
    return { because, command: `nem stalls --since ${RECENT_DAYS}d` };
  }
  if (chats.some(({ project }) => scope.history.clients.has(project)))
    return { because: "To see what you can bill", command: `nem timesheet --since ${RECENT_DAYS}d` };
  if (turn_p90_s !== null && turn_p90_s >= SLOW_TURN_S)
    return { because: `1 turn in 10 takes over ${formatTurn(turn_p90_s * 1000)}. To see why`, command: "nem profile" };
  if (!scope.isDemo && (await lacksHooks(scope, new Set(chats.map(({ source }) => source)))))
    return { because: "To know at once when an agent needs you", command: "nem setup" };
  return { because: "To look through it all, down to one call", command: "nem serve" };
}

/** Whether one of these agents is on this machine and could have nem's hooks, but has none. */
async function lacksHooks({ host }: Scope, sources: Iterable<string>): Promise<boolean> {
  for (const source of sources) {
    const agent = (await findSource(source)?.setup?.())?.default;
    if (agent && existsSync(agent.home(host)) && !agent.check(host, true).installed) return true;
  }
  return false;
}
