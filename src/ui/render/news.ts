import type { Reason } from "../../core/status/state.js";

const MISHAPS: Partial<Record<Reason, string>> = {
  limit: "has hit a limit",
  crashed: "has crashed",
  error: "has failed",
};

/** What has happened to a chat that needs its user: `web needs input`. */
export function whatHappened({ state, reason }: { readonly state: string; readonly reason: Reason | null }): string {
  return state === "needs-input" ? "needs input" : (reason && MISHAPS[reason]) || "is ready";
}
