/** What VS Code and its forks have in common. */

import { dirname, isAbsolute, join } from "node:path";
import { parseFields, name, parseJson, text } from "../core/fields.js";
import { uriToPath } from "../core/paths.js";
import { preferExisting, listSettingsFolders } from "../platform/app-folders.js";
import type { Environment } from "../platform/environment.js";
import { listPathsOrEmpty, readTextOrEmpty } from "../platform/side-file.js";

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
