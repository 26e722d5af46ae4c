import { join } from "node:path";
import { fields, fieldsIn, records } from "../../core/fields.js";
import { hooksInOwnFile } from "../setup/hooks-only.js";
import { harmlessHook, ownCommand } from "../setup/launcher.js";
import { copilotHome } from "./home.js";

/**
 * Under Claude Code's names, they come with its payload. None runs before a call, where a hook that fails denies it.
 * The transcript itself tells of calls and of permission prompts.
 */
const EVENTS = ["UserPromptSubmit", "Stop", "SessionEnd"];

export default hooksInOwnFile(
  { source: "copilot-cli", home: copilotHome, file: join("hooks", "nem.json") },
  {
    write(launcher) {
      const handler = {
        type: "command",
        [launcher.isWindows ? "powershell" : "bash"]: harmlessHook(launcher, "copilot-cli"),
        timeoutSec: 5,
      };
      const hooks = Object.fromEntries(EVENTS.map((event) => [event, [handler]]));
      return `${JSON.stringify({ version: 1, hooks }, null, 2)}\n`;
    },
    programsIn(text) {
      const [handler] = records(fields(fieldsIn(text).hooks).Stop);
      return ownCommand(handler?.bash ?? handler?.powershell, "hook");
    },
  },
);
