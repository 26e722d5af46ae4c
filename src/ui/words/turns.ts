/** A turn has two lengths, which have these names on every screen. */

import { numberColumn } from "./columns.js";
import { turnLength } from "./figures.js";
import { GROUP_COLUMNS } from "./groups.js";

export const TURN_COLUMNS = {
  startToEnd: numberColumn<{ readonly duration_s: number | null }>(
    "Start to end",
    ({ duration_s }) => duration_s,
    turnLength,
  ),
  agent: numberColumn(GROUP_COLUMNS.agent.head, GROUP_COLUMNS.agent.value, turnLength),
};
