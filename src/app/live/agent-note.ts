import { Calendar } from "../../core/time/calendar.js";
import { format, formatTurn } from "../../core/time/durations.js";
import type { Config } from "../config/settings.js";
import type { LiveStatus } from "./chat-status.js";

const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

/** What an agent, which has no clock, is told with a prompt. What nem does not know is left out. */
export function composeAgentNote({ askGuess, timeZone }: Config, now: LiveStatus | null, nowMs: number): string {
  const calendar = new Calendar(timeZone);
  const [lastMs, typicalS] = [now?.running?.context.chatSoFar?.lastEndedAtMs, now?.forecast?.cited.p50_s];
  const typical = typicalS === undefined ? undefined : formatTurn(Math.max(1, typicalS) * 1000);
  return [
    `It is ${WEEKDAYS[calendar.local(nowMs).getDay()]} ${calendar.label(nowMs)}.`,
    lastMs && `The last message was ${format(nowMs - lastMs)} ago.`,
    typical && `A typical turn like this takes ${typical}.`,
    askGuess &&
      'If you will use tools, start your reply with the line "ETA ~<time>", in s or m: your own guess of the time until you next need the user.',
  ]
    .filter(Boolean)
    .join(" ");
}
