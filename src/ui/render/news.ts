import { asMishap, type Mishap, type StatusReason } from "../../core/status/state.js";

/** What is said of a chat that has stopped badly. */
export const MISHAP_PHRASES: Readonly<Record<Mishap, string>> = {
  limit: "has hit a limit",
  crashed: "has crashed",
  error: "has failed",
};

/** What has happened to a chat that needs its user: `web needs input`. */
export function describeNeed({ state, reason }: { readonly state: string; readonly reason: StatusReason | null }): string {
  if (state === "needs-input") return "needs input";
  const mishap = asMishap(reason);
  return mishap ? MISHAP_PHRASES[mishap] : "is ready";
}
