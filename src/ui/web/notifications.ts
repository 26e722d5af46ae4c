import { useEffect, useRef } from "preact/hooks";
import type { BoardRow } from "../../app/live/board.js";
import { printable } from "../../core/printable.js";

const KEY = "notify";

export function isNotifying(): boolean {
  return "Notification" in window && Notification.permission === "granted" && localStorage.getItem(KEY) !== null;
}

/** Asks the browser's permission where that is needed, and says whether notifications are now on. */
export async function setNotifying(isWanted: boolean): Promise<boolean> {
  if (isWanted && "Notification" in window && (await Notification.requestPermission()) === "granted")
    localStorage.setItem(KEY, "on");
  else localStorage.removeItem(KEY);
  return isNotifying();
}

/** Tells of each chat that starts to need the person while the page is open. */
export function useNotifications(waiting: readonly BoardRow[] | undefined): void {
  const seen = useRef<Set<string>>(undefined);
  useEffect(() => {
    // Other filters give other rows, which are no news.
    if (!waiting) seen.current = undefined;
    if (!waiting) return;
    const rows = new Map(waiting.map((row) => [`${row.chat ?? row.file} ${row.state} ${row.since}`, row]));
    for (const [tag, { project, title, state, reason }] of rows) {
      if (!seen.current || seen.current.has(tag) || !isNotifying()) continue;
      // With one tag, several tabs show one notification.
      const body = printable([reason, title].filter(Boolean).join(" · "));
      new Notification(`${printable(project ?? "A chat")} ${state === "ready" ? "is ready" : "needs input"}`, {
        body,
        tag,
      }).onclick = () => focus();
    }
    seen.current = new Set(rows.keys());
  }, [waiting]);
}
