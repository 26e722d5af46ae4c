import { existsSync } from "node:fs";
import { join } from "node:path";
import { fields, list, name, parseJson } from "../../core/fields.js";
import { listSettingsFolders, windowsLocalFolder } from "../../platform/app-folders.js";
import type { Environment } from "../../platform/environment.js";
import type { Place } from "../../platform/files/find-files.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import type { SideFacts } from "../source.js";

export function claudeHome({ home, variables }: Environment): string {
  return variables.CLAUDE_CONFIG_DIR?.split(",")[0]?.trim() || join(home, ".claude");
}
export function isTranscriptPath(path: string): boolean {
  return path.endsWith(".jsonl") && !/[\\/](?:(?:tool-results|memory)[\\/][^\\/]*|journal\.jsonl)$/.test(path);
}

/** Claude Desktop gives each Cowork task a Claude Code home of its own, with a file about the task beside it. */

const TASKS = "local-agent-mode-sessions";

export function coworkPlaces(environment: Environment): Place[] {
  const packaged = windowsLocalFolder(environment, "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude");
  return [...listSettingsFolders(environment, "Claude"), packaged]
    .map((folder) => join(folder, TASKS))
    .filter((path) => existsSync(path))
    .map((path) => ({
      path,
      keeps: (file) => /[\\/]\.claude[\\/]projects[\\/]/.test(file) && isTranscriptPath(file),
      // A task's own files can be whole repositories.
      enters: (folder) => !/[\\/]local_[^\\/]*[\\/](?!\.claude(?:$|[\\/]projects))/.test(folder.slice(path.length)),
    }));
}

/** It repeats the chat as a headless log. */
export function isCoworkAudit(path: string): boolean {
  return /[\\/]local_[^\\/]*[\\/]audit\.jsonl$/.test(path);
}

/** The transcript's own working directory lies in a sandbox. */
export function coworkTask(transcript: string): SideFacts | undefined {
  const [, task] = (transcript.includes(TASKS) && /^(.*[\\/]local_[^\\/]*)[\\/]\.claude[\\/]/.exec(transcript)) || [];
  if (task === undefined) return undefined;
  const { title, userSelectedFolders } = fields(parseJson(readTextOrEmpty(`${task}.json`)));
  return { title: name(title), cwd: name(list(userSelectedFolders)[0]) ?? "Cowork" };
}
