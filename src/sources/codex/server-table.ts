/** nem's entry among the MCP servers of config.toml. */

import { type Fields, fields, list } from "../../core/fields.js";
import { explainError } from "../../platform/errors.js";
import { TomlFile } from "../../platform/toml-file.js";
import { readText } from "../../platform/user-file.js";
import type { Programs } from "../setup/launcher.js";
import { startsNemDirectly, buildServerKeys } from "../setup/server.js";
import type { Setup } from "../setup/setup.js";

const SERVER = ["mcp_servers", "nem"];
const MARK = "added by nem setup";

/** `hooked` is what nem's hooks run, if they are installed. */
export function planServer(path: string, setup: Setup, hooked: Programs | undefined): void {
  const { plan, journal, launcher, undo } = setup;
  plan.edit(path, (before) =>
    journal.edit(path, (notes) => {
      // A file that cannot have the entry need not be valid, and so cannot hold up the undo of the others.
      if (undo && !/\bnem\b/.test(before ?? "")) return before;
      const file = new TomlFile(before ?? "");
      const server = file.get(SERVER);
      const isMarked = file.findHeader(SERVER)?.includes(MARK) ?? false;
      // Codex drops the comment when it rewrites the servers.
      const { command, args } = fields(server);
      const isAsHooked = hooked !== undefined && command === hooked.node && list(args)[0] === hooked.program;
      const isOwn = !isComplete(server) || (startsNemDirectly(server) && (isMarked || (notes.isOwn(SERVER) ?? isAsHooked)));
      if (!undo) notes.setOwn(SERVER, isOwn);
      if (!isOwn || (undo && server === undefined)) return before;
      if (undo) {
        file.remove(SERVER, { comment: MARK, kept: findAddedKeys(server) });
        return file.text === "" && (notes.isOwn([]) ?? isMarked) ? null : file.text;
      }
      if (!isComplete(server)) notes.setOwn([], before === null);
      file.update(SERVER, buildServerKeys(launcher, server), MARK);
      return file.text;
    }),
  );
}

/** What the user has put into nem's table, also by appending a line to the file. Codex itself writes the `tools`. */
function findAddedKeys(server: unknown): Fields {
  const { command: _command, args: _args, tools: _tools, env, ...added } = fields(server);
  const { NEM_HOME: _home, ...variables } = fields(env);
  return Object.keys(variables).length > 0 ? { ...added, env: variables } : added;
}

export function checkServer(path: string): string[] {
  try {
    const server = new TomlFile(readText(path) ?? "").get(SERVER);
    if (server === undefined || isComplete(server)) return [];
    return [
      `${path} has settings for the MCP server nem but no command, so Codex cannot start. ` +
        "`nem setup` repairs the entry, and `nem setup --undo` removes it.",
    ];
  } catch (error) {
    return [`${path}: ${explainError(error)}.`];
  }
}

/** Codex does not start if a server has neither. */
function isComplete(server: unknown): boolean {
  return "command" in fields(server) || "url" in fields(server);
}
