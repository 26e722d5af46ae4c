/** Sets up OpenCode, which has no command hooks. A plugin reports its events to `nem hook`. */

import { join } from "node:path";
import { GOES_ON } from "../hook-payload.js";
import { setUpHooksInPlugin } from "../setup/plugin.js";

/**
 * The plugin's code. OpenCode 1 calls `server` and OpenCode 2 calls `setup`, and each has its own names for the events.
 * A change to this text needs its new hash added in `setup/own-file.ts`.
 */
const BODY = `
const STARTS = { "session.status": "busy", "session.execution.started": undefined };
const DURING = {
  "permission.asked": ["PermissionRequest"],
  "question.asked": ["PermissionRequest", "question"],
  "form.created": ["PermissionRequest", "question"],
};
const ANSWERS = /^(?:permission|question|form)\\.(?:replied|rejected|cancelled)$/;
const ENDS = {
  "session.idle": "Stop",
  "session.execution.succeeded": "Stop",
  "session.execution.failed": "StopFailure",
  "session.execution.interrupted": "Interrupt",
};
const parents = new Map();
const endings = new Map();

function hear(type, data, cwd) {
  const id = data?.sessionID ?? data?.form?.sessionID ?? data?.info?.id;
  if (!id) return;
  const parent = data.parentID ?? data.info?.parentID;
  if (type === "session.created" && parent) parents.set(id, parents.get(parent) ?? parent);
  const agent_id = parents.has(id) ? id : undefined;
  const say = (name, tool_name) => tell(name, () => ({ session_id: parents.get(id) ?? id, agent_id, cwd, tool_name }));
  if (type in DURING) say(...DURING[type]);
  else if (ANSWERS.test(type)) say("${GOES_ON}");
  else if (agent_id) return;
  else if (type in STARTS && data.status?.type === STARTS[type] && !endings.has(id)) {
    endings.set(id, undefined);
    say("UserPromptSubmit");
  } else if (type === "session.error" && endings.has(id)) {
    endings.set(id, data.error?.name === "MessageAbortedError" ? "Interrupt" : "StopFailure");
  } else if (type in ENDS && endings.has(id)) {
    say(endings.get(id) ?? ENDS[type]);
    endings.delete(id);
  }
}

export default {
  id: "nem",
  server: async ({ directory }) => ({ event: async ({ event }) => hear(event.type, event.properties, directory) }),
  setup(context) {
    const listening = new AbortController();
    const listen = async () => {
      for await (const { type, data, location } of context.event.subscribe({ signal: listening.signal }))
        hear(type, data, location?.directory);
    };
    listen().catch(() => {});
    return () => listening.abort();
  },
};
`;

export default setUpHooksInPlugin(
  {
    source: "opencode",
    home: ({ home, variables }) => join(variables.XDG_CONFIG_HOME || join(home, ".config"), "opencode"),
    file: join("plugins", "nem.js"),
  },
  BODY,
);
