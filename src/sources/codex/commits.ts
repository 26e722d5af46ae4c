/** A command that takes over a second goes on as a process, and its output comes with the calls that poll it. */

import type { Fields } from "../../core/fields.js";
import { contentText, name } from "../../core/fields.js";
import { madeIn, seek, soughtAfter, stopSeeking } from "../git-output.js";
import type { Rollout } from "./rollout.js";

const POLLS = /\b(?:session|cell)_id"?: *"?(\d+)/;
const GOES_ON = /running with (?:session|cell) ID (\d+)|"session_id":(\d+)/;

/** `written` is the call's arguments as text or, in code mode, its script. */
export function seekMade(input: Fields, written: string, ref: number, { memory }: Rollout): void {
  const process = memory.committing && `committing ${POLLS.exec(written)?.[1]}`;
  seek(memory, ref, soughtAfter(input) ?? (process ? name(memory[process]) : undefined));
  if (process) delete memory[process];
}

export function readMade(output: unknown, ref: number, rollout: Rollout): void {
  const sought = stopSeeking(rollout.memory, ref);
  if (sought === undefined) return;
  // Old clients and scripts print a command's output inside JSON.
  const printed = contentText(output).replace(/"output": ?"|(?:\\r)?\\n/g, "\n");
  for (const made of madeIn(printed, sought)) rollout.add(made, JSON.stringify(made));
  const [, process, inner] = GOES_ON.exec(printed) ?? [];
  if (process ?? inner) Object.assign(rollout.memory, { committing: true, [`committing ${process ?? inner}`]: sought });
}
