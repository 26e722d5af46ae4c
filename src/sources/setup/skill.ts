import { dirname } from "node:path";
import { Failure } from "../../platform/errors.js";
import type { Plan } from "../../platform/file-changes.js";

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

export function planSkill(plan: Plan, path: string, isUndo: boolean): void {
  plan.edit(
    path,
    (before) => {
      const isOwn = before === null || before.includes(MARK);
      if (isUndo) return isOwn ? null : before;
      if (!isOwn) throw new Failure("it is another skill of the same name");
      return SKILL;
    },
    { ownFolders: [dirname(path), dirname(dirname(path))] },
  );
}
