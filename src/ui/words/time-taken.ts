/** The time that a tool, a command, a hook or a subagent took over all its runs. */

import type { TimeTaken } from "../../app/profile/profile.js";
import { groupThousands } from "../../core/format.js";
import { numberColumn } from "./columns.js";
import { callLength, hours } from "./figures.js";
import { GROUP_COLUMNS } from "./groups.js";

export type CallTimes = Omit<TimeTaken, "untimed">;

export const TIME_TAKEN_COLUMNS = {
  count: numberColumn<CallTimes>("Count", ({ calls }) => calls, groupThousands),
  total: numberColumn<CallTimes>("Total", ({ total_s }) => total_s, hours),
  typical: numberColumn<CallTimes>(GROUP_COLUMNS.typical.head, ({ p50_s }) => p50_s, callLength),
  long: numberColumn<CallTimes>(GROUP_COLUMNS.long.head, ({ p90_s }) => p90_s, callLength),
  untimed: numberColumn<TimeTaken>("Untimed", ({ untimed }) => (untimed > 0 ? untimed : null), groupThousands, ""),
};

export const TOOL_TIME_NOTE =
  "A total is what the calls ran, with their hooks and without a known wait for approval. " +
  "Parallel calls each count, and so do a subagent's.";

export const TIME_TAKEN_NOTE = `${TOOL_TIME_NOTE} Typical and long (1 in 10) are for one call.`;
