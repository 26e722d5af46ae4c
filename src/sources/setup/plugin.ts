import { list, parseJson } from "../../core/fields.js";
import type { OwnFile } from "./hooks-only.js";
import { argumentsOf, ownCommand } from "./launcher.js";

/** A module for an agent that loads code and has no command hooks. `body` calls `tell` with Claude Code's payload. */
export function plugin(source: string, body: string): OwnFile {
  return {
    write: (launcher) => `// Installed by \`nem setup\`; \`nem setup --undo\` removes it.
import { spawn } from "node:child_process";

const NEM = ${JSON.stringify([launcher.node, ...argumentsOf(launcher, "hook"), "--source", source])};

// It waits for nothing and throws nothing, so it cannot hold the agent up, even when nem is gone.
function tell(hook_event_name, payload) {
  try {
    const hook = spawn(NEM[0], NEM.slice(1), { stdio: ["pipe", "ignore", "ignore"], detached: true, windowsHide: true });
    hook.on("error", () => {}).unref();
    hook.stdin.on("error", () => {}).end(JSON.stringify({ hook_event_name, timestamp: Date.now(), ...payload() }));
  } catch {}
}
${body}`,
    programsIn(text) {
      const [node, ...args] = list(parseJson(/^const NEM = (.*);\r?$/m.exec(text)?.[1] ?? ""));
      return ownCommand(node, "hook", args);
    },
  };
}
