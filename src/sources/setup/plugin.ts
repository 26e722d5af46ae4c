import { dirname } from "node:path";
import { parseJson } from "../../core/fields.js";
import { Failure } from "../../platform/errors.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import { type Agent, checkPrograms, setUpOneFile } from "./hook-settings.js";
import { listNodeArguments, type Programs, withInstalledNode } from "./launcher.js";
import { findOwnCommand } from "./own-command.js";
import { editOwnFile, isAsWritten } from "./own-file.js";
import type { AgentSetup } from "./setup.js";

/** The statement that holds nem's command, also after a formatter has spread it over several lines. */
const COMMAND = /^const NEM = (\[(?:"(?:\\.|[^"\\])*"|'[^']*'|[\s,])*\]);?/m;

/** With no command in it, as here, it does nothing. */
const HEAD = `// Installed by \`nem setup\`; \`nem setup --undo\` removes it.
import { spawn } from "node:child_process";

const NEM = [];

// It waits for nothing and throws nothing, so it cannot hold the agent up, even when nem is gone.
function tell(hook_event_name, payload) {
  try {
    const hook = spawn(NEM[0], NEM.slice(1), { stdio: ["pipe", "ignore", "ignore"], detached: true, windowsHide: true });
    hook.on("error", () => {}).unref();
    hook.stdin.on("error", () => {}).end(JSON.stringify({ hook_event_name, timestamp: Date.now(), ...payload() }));
  } catch {}
}
`;

/**
 * A module for an agent that loads code and has no command hooks. `body` calls `tell` with Claude Code's payload.
 * In a module that the user has edited, setup and undo change only the command.
 */
export function setUpHooksInPlugin(agent: Agent, body: string): AgentSetup {
  const emptyText = HEAD + body;
  return setUpOneFile(agent, {
    edit(path, setup) {
      const notes: string[] = [];
      editOwnFile(setup, path, { folders: [dirname(path)], emptyText }, (before) => {
        const text = before === null || isAsWritten(withCommand(before, [])) ? emptyText : before;
        if (setup.undo) {
          if (text === emptyText) return null;
          if (findPrograms(text)) notes.push(`You have edited ${path}, so it stays. It no longer starts nem.`);
          return findPrograms(text) ? withCommand(text, []) : text;
        }
        if (!COMMAND.test(text)) throw new Failure("it is another file of the same name");
        const launcher = withInstalledNode(setup.launcher, findPrograms(before ?? ""));
        return withCommand(text, [launcher.node, ...listNodeArguments(launcher, "hook"), "--source", agent.source]);
      });
      return notes;
    },
    check: (path) => checkPrograms([findPrograms(readTextOrEmpty(path)) ?? []].flat(), agent.source),
  });
}

function withCommand(text: string, words: readonly string[]): string {
  return text.replace(COMMAND, () => `const NEM = ${JSON.stringify(words)};`);
}

function findPrograms(text: string): Programs | undefined {
  const strings = COMMAND.exec(text)?.[1]?.match(/"(?:\\.|[^"\\])*"|'[^']*'/g) ?? [];
  const [node, ...args] = strings.map((literal) => parseJson(`"${literal.slice(1, -1)}"`));
  return findOwnCommand(node, "hook", args);
}
