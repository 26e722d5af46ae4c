import { percent } from "../../core/format.js";
import type { Output } from "../../platform/screen.js";
import { bar } from "../render/charts.js";

const WIDTH = 30;
/** A command that is over sooner needs none. */
const FROM_MS = 700;

export function progressBar(terminal: Output): (task: string, share: number) => void {
  let isShown = false;
  return (task, share) => {
    const isDue = share < 1 && performance.now() >= FROM_MS;
    const line = `${task} ${bar(share, 1, WIDTH).padEnd(WIDTH)} ${percent(share)}`;
    if (isDue || isShown) terminal.write(`\r${isDue ? line : ""}\u001b[K`);
    isShown = isDue;
  };
}
