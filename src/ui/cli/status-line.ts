import type { Host } from "../../app/host.js";
import type { TimeLeft } from "../../app/live/chat-status.js";
import { logFailure } from "../../app/live/failure-log.js";
import { parsePayload, type ReadInput } from "../../app/live/hook.js";
import { loadStatusLine, type StatusLine } from "../../app/live/status-line.js";
import { printable } from "../../core/printable.js";
import { formatHours, formatTurn, formatWindow } from "../../core/time/durations.js";
import { captureShellOutput } from "../../platform/processes/launch.js";
import { describeNeed, stateLabel } from "../shared/labels/board.js";

/** A failure would blank the whole line, so the wrapped command's part is given whatever happens to nem's. */
export async function buildStatusLine(host: Host, readInput: ReadInput, wrapped: string | undefined): Promise<string> {
  let theirs: Promise<string> | undefined;
  let ours = "nem: see `nem doctor`";
  try {
    const input = await readInput();
    theirs = wrapped === undefined ? undefined : captureShellOutput(wrapped, input, host.variables);
    ours = renderStatusLine(await loadStatusLine(host, parsePayload(input)));
  } catch (error) {
    logFailure(host, "statusline", error);
  }
  return [await theirs, ours].filter(Boolean).join(" · ");
}

const LONGEST_NAME = 24;

/** `working 2m10s · 40s-6m left · web needs input` */
export function renderStatusLine({ own, others, nowMs }: StatusLine): string {
  return printable([...ownParts(own, nowMs), othersNote(others)].filter(Boolean).join(" · "));
}

function ownParts(own: StatusLine["own"], nowMs: number): (string | undefined | null)[] {
  if (own === "behind") return ["nem is catching up"];
  if (!own || own.state === "ended") return ["ready"];
  const { state, reason, resetsAtMs, sinceMs, lastMs, unusual } = own;
  if (reason === "limit")
    return ["at a limit", resetsAtMs && resetsAtMs > nowMs ? `resets in ${formatHours(resetsAtMs - nowMs)}` : null];
  if (state === "unknown") return [`silent for ${formatTurn(nowMs - lastMs)}, may have stopped`];
  return [
    `${stateLabel({ state, reason }).text.replace("-", " ")} ${formatTurn(nowMs - sinceMs)}`,
    windowNote(own.timeLeft),
    unusual && `unusually ${unusual}`,
  ];
}

const BASIS_NOTES: Readonly<Record<NonNullable<TimeLeft["basis"]>, string>> = {
  calibrated: "",
  guess: ", with guess",
  declared: ", declared",
};

function windowNote({ p10_s, p90_s, basis }: TimeLeft): string | undefined {
  if (basis === null) return undefined;
  if (p10_s === null || p90_s === null) return "window expired";
  return `${formatWindow(p10_s * 1000, p90_s * 1000)} left${BASIS_NOTES[basis]}`;
}

function othersNote([first, ...more]: StatusLine["others"]): string {
  if (!first) return "";
  const project = first.project?.slice(0, LONGEST_NAME) ?? "another chat";
  return `${project} ${describeNeed(first)}${more.length > 0 ? ` (+${more.length})` : ""}`;
}
