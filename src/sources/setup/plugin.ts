/** The hooks of an agent that loads code and has no command hooks: a module that starts `nem hook` for each event. */

import { dirname } from "node:path";
import { parseJson } from "../../core/fields.js";
import { Failure } from "../../platform/errors.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import { checkPrograms, type HooksOnlyAgent, setUpOneFile } from "./hook-settings.js";
import { listNodeArguments, type Programs, withInstalledNode } from "./launcher.js";
import { findOwnCommand } from "./own-command.js";
import { editOwnFile, isAsWritten } from "./own-file.js";
import type { AgentSetup } from "./setup.js";

/** The statement that holds nem's command, also after a formatter has spread it over several lines. */
const COMMAND_STATEMENT = /^const NEM = (\[(?:"(?:\\.|[^"\\])*"|'[^']*'|[\s,])*\]);?/m;

/** The start of every plugin. Setup fills in `NEM`; while that is empty, the plugin does nothing. */
const PLUGIN_HEAD = `// Installed by \`nem setup\`; \`nem setup --undo\` removes it.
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
 * Sets up an agent's hooks as a plugin. `body` is the agent's part of the module, which calls the module's `tell`
 * function with a payload like Claude Code's. If the user has edited the module, setup and undo change only nem's
 * command in it.
 */
export function setUpHooksInPlugin(agent: HooksOnlyAgent, body: string): AgentSetup {
  const emptyText = PLUGIN_HEAD + body;
  return setUpOneFile(agent, {
    edit(path, setup) {
      const messages: string[] = [];
      editOwnFile(setup, path, { folders: [dirname(path)], emptyText }, (before) => {
        const isUnedited = before === null || isAsWritten(withCommand(before, []));
        const text = isUnedited ? emptyText : before;
        if (setup.undo) {
          if (text === emptyText) return null;
          if (!findPrograms(text)) return text;
          messages.push(`You have edited ${path}, so it stays. It no longer starts nem.`);
          return withCommand(text, []);
        }
        if (!COMMAND_STATEMENT.test(text)) throw new Failure("it is another file of the same name");
        const launcher = withInstalledNode(setup.launcher, findPrograms(before ?? ""));
        return withCommand(text, [launcher.node, ...listNodeArguments(launcher, "hook"), "--source", agent.source]);
      });
      return messages;
    },
    check(path) {
      const programs = findPrograms(readTextOrEmpty(path));
      return checkPrograms(programs ? [programs] : [], agent.source);
    },
  });
}

function withCommand(text: string, words: readonly string[]): string {
  // The replacement is a function, since a `$` in a replacement string would be expanded.
  return text.replace(COMMAND_STATEMENT, () => `const NEM = ${JSON.stringify(words)};`);
}

/** The programs that a plugin's text starts. Undefined if it does not start nem. */
function findPrograms(text: string): Programs | undefined {
  const array = COMMAND_STATEMENT.exec(text)?.[1] ?? "";
  const literals = array.match(/"(?:\\.|[^"\\])*"|'[^']*'/g) ?? [];
  const [node, ...args] = literals.map((literal) => parseJson(`"${literal.slice(1, -1)}"`));
  return findOwnCommand(node, "hook", args);
}
