/** What the server and the web app agree on. The browser loads this file, so it must use nothing of Node's. */

/** What the server keeps sending to the app, as events of `/api/news`. */
export type Heartbeat = {
  /** A mark of the store's last change. When it differs from the one before, the app asks for its reports again. */
  readonly change: string;
  /** Why the server cannot keep the store current, if it cannot. */
  readonly problem: string | null;
};

/** The server sends a heartbeat at least this often, since the clock moves the board even when nothing is new. */
export const HEARTBEAT_INTERVAL_MS = 15_000;

/** How long a heartbeat may be overdue before it counts as missed. */
const GRACE_MS = 5000;

/**
 * Whether a heartbeat is overdue since `sinceMs`. A clock that was set back counts too, since it could hide a silence.
 */
export function hasMissedHeartbeat(sinceMs: number): boolean {
  return Math.abs(Date.now() - sinceMs) > HEARTBEAT_INTERVAL_MS + GRACE_MS;
}

export const NEEDS_TOKEN = "This needs nem's token. Open the address that `nem serve` printed.";
