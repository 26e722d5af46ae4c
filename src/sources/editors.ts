/** What VS Code and its forks have in common. */

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { name, parseFields, parseJson, text } from "../core/fields.js";
import { uriToPath } from "../core/paths.js";
import { listSettingsFolders, preferExisting } from "../platform/app-folders.js";
import type { Environment } from "../platform/environment.js";
import { listPathsOrEmpty, readTextOrEmpty } from "../platform/files/optional-files.js";

const EDITORS = ["Code", "Code - Insiders", "VSCodium", "Code - OSS", "Cursor", "Windsurf"];
/** Over SSH, in WSL and in a container, extensions run in these. */
const SERVERS = [".vscode-server", ".vscode-server-insiders", ".vscodium-server", ".cursor-server", ".windsurf-server"];

/** The `User` folder of each editor on this machine. */
export function listEditorFolders(environment: Environment): string[] {
  const { home, variables } = environment;
  return preferExisting([
    ...(variables.VSCODE_PORTABLE ? [join(variables.VSCODE_PORTABLE, "user-data")] : []),
    ...listSettingsFolders(environment, ...EDITORS),
    ...SERVERS.map((server) => join(home, server, "data")),
  ]).map((folder) => join(folder, "User"));
}

/** On Windows an editor may give a folder as the path of its URI, `/c:/Users/…`. */
export function toNativePath(path: unknown): string | undefined {
  return name(text(path).replace(/^[\\/]([a-z])(?::|%3a)(?=[\\/]|$)/i, "$1:"));
}

/** The values of a setting that holds a path, in the editor's `User` folder and in each of its profiles. */
export function readPathSetting(user: string, setting: string): string[] {
  // The settings may hold comments. A parser for those would slow every hook, and a value in one does no harm here.
  const entry = new RegExp(String.raw`"${setting.replaceAll(".", "\\.")}"\s*:\s*("(?:[^"\\]|\\.)*")`, "g");
  return [user, ...listPathsOrEmpty(join(user, "profiles"))]
    .flatMap((folder) => [...readTextOrEmpty(join(folder, "settings.json")).matchAll(entry)])
    .map(([, quoted = ""]) => text(parseJson(quoted)))
    .filter((path) => isAbsolute(path));
}

/** The project that a folder of `workspaceStorage` is for. */
export function readWorkspaceFolder(storage: string): string | undefined {
  const { folder, workspace } = parseFields(readTextOrEmpty(join(storage, "workspace.json")));
  const file = uriToPath(text(workspace));
  return uriToPath(text(folder)) ?? (file?.endsWith(".code-workspace") ? dirname(file) : undefined);
}

/** The home that Xcode gives to an agent that it runs. It is listed only where it exists, as most people have none. */
export function findXcodeHomes({ home }: Environment, agent: "ClaudeAgentConfig" | "codex"): string[] {
  const path = join(home, "Library", "Developer", "Xcode", "CodingAssistant", agent);
  return existsSync(path) ? [path] : [];
}

/** What an editor or a host app, such as Conductor, puts before the words that the person typed. */

const CONTEXT = /^\s*<(ide_opened_file|ide_selection|system-reminder|system_instruction)>[\s\S]*?<\/\1>\s*/;

/** `hasAttachment` says that the host passes on a file from the person, who need not have typed anything with it. */
export function splitHostContext(message: string): { readonly typed: string; readonly hasAttachment: boolean } {
  let typed = message;
  let hasAttachment = false;
  for (let block = CONTEXT.exec(typed); block; block = CONTEXT.exec(typed)) {
    hasAttachment ||= block[1] === "system_instruction" && /\battach/i.test(block[0]);
    typed = typed.slice(block[0].length);
  }
  return { typed, hasAttachment };
}
