/** What a person is told, wherever they are. */

import { format } from "../../core/format.js";
import type { Board, BoardRow } from "../live/board.js";
import type { Stall } from "../runs/stalls.js";

export type Notice = {
  /** The same for as long as it is the same thing, so that it is told once. */
  readonly key: string;
  readonly kind: string;
  readonly chat: string | null;
  readonly project: string | null;
  readonly message: string;
};

export function noticesOn({ chats, stalls }: Board, nowMs: number): Notice[] {
  // A run at its limit is both a stall and a row.
  const rows = chats.filter((row) => row.reason !== "limit" || !stalls.some(({ chat }) => chat === row.chat));
  return [
    ...stalls.map((stall) => stallNotice(stall)).reverse(),
    ...rows.flatMap((row) => rowNotice(row, nowMs) ?? []),
  ];
}

export function stallNotice(
  { run, name, chat, project, reason, confidence, evidence, resets_at }: Stall,
  remark = "",
): Notice {
  const what = `${name ?? "A run"} in ${project}: ${confidence === "likely" ? "likely " : ""}${reason}.`;
  return {
    key: run,
    kind: reason ?? "failed",
    chat,
    project,
    message: `${what} ${evidence}${resets_at ? ` It resets at ${resets_at.slice(0, 16).replace("T", " ")} UTC.` : ""}${remark}`,
  };
}

const MISHAPS = {
  limit: ["limit", "has hit a limit"],
  error: ["failed", "has stopped on an error"],
  crashed: ["killed", "has crashed"],
} as const;

function rowNotice(
  { chat, file, project, title, state, reason, since, last, unusual, resets_at }: BoardRow,
  nowMs: number,
): Notice | undefined {
  const notice = (kind: string, what: string, time = since): Notice => {
    const message = `${project ?? "A chat"}${title ? ` (${title})` : ""} ${what}.`;
    return { key: `${chat ?? file} ${kind} ${time}`, kind, chat, project, message };
  };
  if (state === "needs-input") return notice(state, reason === "permission" ? "needs a permission" : "needs input");
  if (unusual === "silent") return notice("silent", `has shown nothing for ${format(nowMs - Date.parse(last))}`, last);
  if (reason !== "limit" && reason !== "error" && reason !== "crashed") return undefined;
  const [kind, what] = MISHAPS[reason];
  return notice(kind, resets_at ? `${what}, which resets in ${format(Date.parse(resets_at) - nowMs)}` : what);
}
