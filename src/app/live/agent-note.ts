/** The note that `--tell-time` and `--ask-guess` add to each prompt, since an agent has no clock. */

import { Calendar } from "../../core/time/calendar.js";
import { formatDuration, formatTurn } from "../../core/time/durations.js";
import type { Config } from "../config/settings.js";
import type { LiveStatus } from "./chat-status.js";

const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

const ASK_FOR_GUESS =
  'If you will use tools, start your reply with the line "ETA ~<time>", in s or m: your own guess of the time until you next need the user.';

/** The time of day, then the time since the last message and a typical turn's length, if nem knows them. */
export function composeAgentNote({ askGuess, timeZone }: Config, status: LiveStatus | null, nowMs: number): string {
  const calendar = new Calendar(timeZone);
  const sentences = [`It is ${WEEKDAYS[calendar.local(nowMs).getDay()]} ${calendar.label(nowMs)}.`];

  const lastMessageMs = status?.running?.context.chatSoFar?.lastEndedAtMs;
  if (lastMessageMs) sentences.push(`The last message was ${formatDuration(nowMs - lastMessageMs)} ago.`);

  const typicalS = status?.forecast?.cited.p50_s;
  if (typicalS !== undefined)
    sentences.push(`A typical turn like this takes ${formatTurn(Math.max(1, typicalS) * 1000)}.`);

  if (askGuess) sentences.push(ASK_FOR_GUESS);
  return sentences.join(" ");
}
