import { count } from "../../core/format.js";
import { type BoardRow, isBusyRow, forecastFirstNeed } from "../live/board.js";
import type { Estimate } from "./result.js";
import { computeChances, knownEstimate, unknownEstimate } from "./result.js";

/** Stay or go: the time until the first of the target's running chats needs the person. Undefined if none is running. */
export function estimateRunningChats(chats: readonly BoardRow[], withinMs: number): Estimate | undefined {
  const busy = chats.filter(isBusyRow).length;
  const forecast = forecastFirstNeed(chats);
  if (busy === 0) return undefined;
  if (!forecast)
    return { ...unknownEstimate("running-chats", 0, ""), needed: 0, basis: "running chats do not all have a window" };
  const waiting =
    chats.length > busy ? `; ${count(chats.length - busy, "other needs", "others need")} you already` : "";
  return {
    ...knownEstimate("running-chats", forecast.window(), 0, busy),
    ...computeChances(forecast, withinMs),
    basis: `the windows of ${count(busy, "running chat")}${waiting}`,
  };
}
