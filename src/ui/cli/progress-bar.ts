import type { OnProgress } from "../../core/batches.js";
import { percent } from "../../core/format.js";
import type { Output } from "../../platform/screen.js";
import { drawBar } from "../render/charts.js";

const WIDTH = 30;
/** A command that is over sooner needs none, and nor does a short step of a long one. */
const FROM_MS = { command: 700, task: 150 };

export function createProgressBar(terminal: Output): OnProgress {
  let isShown = false;
  let sinceMs: number | undefined;
  return (task, share) => {
    const nowMs = performance.now();
    sinceMs = share < 1 ? (sinceMs ?? nowMs) : undefined;
    const isDue = sinceMs !== undefined && nowMs >= FROM_MS.command && nowMs - sinceMs >= FROM_MS.task;
    const line = `${task} ${drawBar(share, 1, WIDTH).padEnd(WIDTH)} ${percent(share)}`;
    if (isDue || isShown) terminal.write(`\r${isDue ? line : ""}\u001b[K`);
    isShown = isDue;
  };
}
