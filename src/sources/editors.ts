/** What VS Code and its forks have in common. */

import { dirname, join } from "node:path";
import { fieldsIn, text } from "../core/fields.js";
import { pathOfUri } from "../core/paths.js";
import { present, settingsFolders } from "../platform/app-folders.js";
import type { Environment } from "../platform/environment.js";
import { sideText } from "../platform/side-file.js";

const EDITORS = ["Code", "Code - Insiders", "VSCodium", "Code - OSS", "Cursor", "Windsurf"];
/** Over SSH, in WSL and in a container, extensions run in these. */
const SERVERS = [".vscode-server", ".vscode-server-insiders", ".cursor-server"];

/** The `User` folder of each editor on this machine. */
export function editorFolders(environment: Environment): string[] {
  const { home, variables } = environment;
  return present([
    ...(variables.VSCODE_PORTABLE ? [join(variables.VSCODE_PORTABLE, "user-data")] : []),
    ...settingsFolders(environment, ...EDITORS),
    ...SERVERS.map((server) => join(home, server, "data")),
  ]).map((folder) => join(folder, "User"));
}

/** The project that a folder of `workspaceStorage` is for. */
export function workspaceOf(storage: string): string | undefined {
  const { folder, workspace } = fieldsIn(sideText(join(storage, "workspace.json")));
  const file = pathOfUri(text(workspace));
  return pathOfUri(text(folder)) ?? (file?.endsWith(".code-workspace") ? dirname(file) : undefined);
}
