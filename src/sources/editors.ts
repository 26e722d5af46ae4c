/** The editors and apps that host an agent: where they keep its files, and what they add to its prompts. */

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { name, parseFields, parseJson, text } from "../core/fields.js";
import { uriToPath } from "../core/paths.js";
import { listSettingsFolders, preferExisting } from "../platform/app-folders.js";
import type { Environment } from "../platform/environment.js";
import { listPathsOrEmpty, readTextOrEmpty } from "../platform/files/optional-files.js";

/** VS Code and its forks, by the name of their settings folder. */
const EDITORS = ["Code", "Code - Insiders", "VSCodium", "Code - OSS", "Cursor", "Windsurf"];
/** The home folders of the editors' remote servers, which run extensions over SSH, in WSL and in containers. */
const SERVERS = [".vscode-server", ".vscode-server-insiders", ".vscodium-server", ".cursor-server", ".windsurf-server"];

/** The `User` folder of VS Code and of each of its forks on this machine. */
export function listEditorFolders(environment: Environment): string[] {
  const { home, variables } = environment;
  const portable = variables.VSCODE_PORTABLE ? [join(variables.VSCODE_PORTABLE, "user-data")] : [];
  const installed = listSettingsFolders(environment, ...EDITORS);
  const remote = SERVERS.map((server) => join(home, server, "data"));
  return preferExisting([...portable, ...installed, ...remote]).map((folder) => join(folder, "User"));
}

/** Turns `/c:/Users/…` into `c:/Users/…`. On Windows an editor may give a folder as the path of its URI. */
export function toNativePath(path: unknown): string | undefined {
  return name(text(path).replace(/^[\\/]([a-z])(?::|%3a)(?=[\\/]|$)/i, "$1:"));
}

/** The absolute paths that a setting holds, in the editor's `User` folder and in each of its profiles. */
export function readPathSetting(userFolder: string, setting: string): string[] {
  // The settings may hold comments. A parser for those would slow every hook, and a commented-out path does no harm.
  const entry = new RegExp(String.raw`"${setting.replaceAll(".", "\\.")}"\s*:\s*("(?:[^"\\]|\\.)*")`, "g");
  const paths: string[] = [];
  for (const folder of [userFolder, ...listPathsOrEmpty(join(userFolder, "profiles"))]) {
    const settings = readTextOrEmpty(join(folder, "settings.json"));
    for (const [, quoted = ""] of settings.matchAll(entry)) paths.push(text(parseJson(quoted)));
  }
  return paths.filter((path) => isAbsolute(path));
}

/** The project that a folder of VS Code's `workspaceStorage` is for. */
export function readWorkspaceFolder(storageFolder: string): string | undefined {
  const { folder, workspace } = parseFields(readTextOrEmpty(join(storageFolder, "workspace.json")));
  const openedFolder = uriToPath(text(folder));
  if (openedFolder !== undefined) return openedFolder;
  const workspaceFile = uriToPath(text(workspace));
  return workspaceFile?.endsWith(".code-workspace") ? dirname(workspaceFile) : undefined;
}

/** The home that Xcode gives to an agent that it runs. The list is empty if there is none, as for most people. */
export function findXcodeHomes({ home }: Environment, agent: "ClaudeAgentConfig" | "codex"): string[] {
  const path = join(home, "Library", "Developer", "Xcode", "CodingAssistant", agent);
  return existsSync(path) ? [path] : [];
}

/** A block that an editor or a host app, such as Conductor, puts before the words that the person typed. */
const HOST_CONTEXT = /^\s*<(ide_opened_file|ide_selection|system-reminder|system_instruction)>[\s\S]*?<\/\1>\s*/;

type SplitMessage = {
  readonly typed: string;
  /** The host attached a file from the person, so the message is a prompt even if nothing was typed. */
  readonly hasAttachment: boolean;
};

/** Separates what the person typed from the blocks that the host put before it. */
export function splitHostContext(message: string): SplitMessage {
  let typed = message;
  let hasAttachment = false;
  for (let match = HOST_CONTEXT.exec(typed); match; match = HOST_CONTEXT.exec(typed)) {
    const [block, tag] = match;
    if (tag === "system_instruction" && /\battach/i.test(block)) hasAttachment = true;
    typed = typed.slice(block.length);
  }
  return { typed, hasAttachment };
}
