import type { StatusLine } from "../../app/live/status-line.js";
import { formatHours, formatTurn, formatWindow } from "../../core/format.js";
import { printable } from "../../core/printable.js";
import { whatHappened } from "./news.js";

const LONGEST_NAME = 24;

/** `working 2m10s · 40s-6m left · web needs input` */
export function renderStatusLine({ own, others, nowMs }: StatusLine): string {
  return printable([...ownParts(own, nowMs), othersNote(others)].filter(Boolean).join(" · "));
}

function ownParts(own: StatusLine["own"], nowMs: number): (string | undefined | null)[] {
  if (own === "behind") return ["nem is catching up"];
  if (!own || own.state === "ended") return ["ready"];
  const { state, reason, resetsAtMs, sinceMs, lastMs, window, unusual } = own;
  if (reason === "limit")
    return ["at a limit", resetsAtMs && resetsAtMs > nowMs ? `resets in ${formatHours(resetsAtMs - nowMs)}` : null];
  if (state === "unknown") return [`silent for ${formatTurn(nowMs - lastMs)}, may have stopped`];
  return [
    `${state.replace("-", " ")} ${formatTurn(nowMs - sinceMs)}`,
    window &&
      `${formatWindow(window.min_s * 1000, window.max_s * 1000)} left${window.basis === "guess" ? ", with guess" : ""}`,
    unusual && `unusually ${unusual}`,
  ];
}

function othersNote([first, ...more]: StatusLine["others"]): string {
  if (!first) return "";
  const project = first.project?.slice(0, LONGEST_NAME) ?? "another chat";
  return `${project} ${whatHappened(first)}${more.length > 0 ? ` (+${more.length})` : ""}`;
}
