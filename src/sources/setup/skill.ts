/**
 * The skill that tells an agent to ask nem before it estimates. If you change its text, add the new hash in
 * `own-file.ts`.
 */

import { dirname } from "node:path";
import { Failure } from "../../platform/errors.js";
import { editOwnFile, isAsWritten } from "./own-file.js";
import type { Setup } from "./setup.js";

/** Tells an edited copy of nem's skill from another skill of the same name. */
const MARK = "<!-- Installed by `nem setup`; `nem setup --undo` removes it. -->";

const SKILL = `---
name: nem
description: Use before giving any time estimate, ETA or schedule for coding work, and when asked how long past work took.
---
${MARK}

Your own sense of how long work takes is several times too long. nem has measured this user's real history.

- Before you give a time estimate, call \`nem_estimate\` with the request as \`prompt\`. For a whole task or a plan, add \`unit: "chat"\`.
- Give the typical time and the 80% window, and say how many turns they rest on. If nem says unknown, say unknown.
- For how long something took, call \`nem_duration\` or \`nem_timeline\`. For why it was slow, call \`nem_profile\`. For hours to bill, call \`nem_timesheet\`.
- Before a long stretch of work, call \`nem_eta_write\` with your state, your phase and your own \`guess\`, so that the user knows when to come back.
`;

/** A skill without effect. It has a name and a description, since agents warn of a skill that lacks them. */
const EMPTY_SKILL = `---
name: nem
description: Not in use.
---
${MARK}
`;

/** Plans to write or remove the skill, unless the user has edited it. Returns what to tell the user. */
export function planSkill(setup: Setup, path: string): string[] {
  const messages: string[] = [];
  const folders = [dirname(path), dirname(dirname(path))];
  editOwnFile(setup, path, { folders, emptyText: EMPTY_SKILL }, (before) => {
    if (before === null || isAsWritten(before)) return setup.undo ? null : SKILL;
    if (before.includes(MARK)) messages.push(`You have edited ${path}, so it stays as it is.`);
    else if (!setup.undo) throw new Failure("it is another skill of the same name");
    return before;
  });
  return messages;
}
