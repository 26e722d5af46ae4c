/** What VS Code and its forks have in common. */

import { dirname, isAbsolute, join } from "node:path";
import { fieldsIn, name, parseJson, text } from "../core/fields.js";
import { pathOfUri } from "../core/paths.js";
import { present, settingsFolders } from "../platform/app-folders.js";
import type { Environment } from "../platform/environment.js";
import { sidePaths, sideText } from "../platform/side-file.js";

const EDITORS = ["Code", "Code - Insiders", "VSCodium", "Code - OSS", "Cursor", "Windsurf"];
/** Over SSH, in WSL and in a container, extensions run in these. */
const SERVERS = [".vscode-server", ".vscode-server-insiders", ".vscodium-server", ".cursor-server", ".windsurf-server"];

/** The `User` folder of each editor on this machine. */
export function editorFolders(environment: Environment): string[] {
  const { home, variables } = environment;
  return present([
    ...(variables.VSCODE_PORTABLE ? [join(variables.VSCODE_PORTABLE, "user-data")] : []),
    ...settingsFolders(environment, ...EDITORS),
    ...SERVERS.map((server) => join(home, server, "data")),
  ]).map((folder) => join(folder, "User"));
}

/** On Windows an editor may give a folder as the path of its URI, `/c:/Users/…`. */
export function nativePath(path: unknown): string | undefined {
  return name(text(path).replace(/^[\\/]([a-z])(?::|%3a)(?=[\\/]|$)/i, "$1:"));
}

/** The values of a setting that holds a path, in the editor's `User` folder and in each of its profiles. */
export function pathsInSetting(user: string, setting: string): string[] {
  // The settings may hold comments. A parser for those would slow every hook, and a value in one does no harm here.
  const entry = new RegExp(String.raw`"${setting.replaceAll(".", "\\.")}"\s*:\s*("(?:[^"\\]|\\.)*")`, "g");
  return [user, ...sidePaths(join(user, "profiles"))]
    .flatMap((folder) => [...sideText(join(folder, "settings.json")).matchAll(entry)])
    .map(([, quoted = ""]) => text(parseJson(quoted)))
    .filter((path) => isAbsolute(path));
}

/** The project that a folder of `workspaceStorage` is for. */
export function workspaceOf(storage: string): string | undefined {
  const { folder, workspace } = fieldsIn(sideText(join(storage, "workspace.json")));
  const file = pathOfUri(text(workspace));
  return pathOfUri(text(folder)) ?? (file?.endsWith(".code-workspace") ? dirname(file) : undefined);
}
