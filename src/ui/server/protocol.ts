/** What the server and the page agree on. The page imports it, so it uses nothing of Node's. */

/** What the app is told. `change` is another text whenever what it shows may be old. */
export type Heartbeat = { readonly change: string; readonly problem: string | null };

/** The server sends news at least this often, since the clock moves the board even when nothing is new. */
export const HEARTBEAT_MS = 15_000;

/** How long a beat may be overdue before it counts as missed. */
const GRACE_MS = 5000;

/** Whether a beat has been missed since then. A clock that was set back must not hide that, so it counts as well. */
export function hasMissedHeartbeat(sinceMs: number): boolean {
  return Math.abs(Date.now() - sinceMs) > HEARTBEAT_MS + GRACE_MS;
}

export const NEEDS_TOKEN = "This needs nem's token. Open the address that `nem serve` printed.";
