/** Where Claude Code keeps its files, including when Claude Desktop or Xcode runs it. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { list, name, parseFields } from "../../core/fields.js";
import { listSettingsFolders, windowsLocalFolder } from "../../platform/app-folders.js";
import type { Environment } from "../../platform/environment.js";
import type { Place } from "../../platform/files/find-files.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import { findXcodeHomes } from "../editors.js";
import type { SideFacts } from "../source.js";

/** The folder with Claude Code's settings. */
export function claudeHome({ home, variables }: Environment): string {
  return variables.CLAUDE_CONFIG_DIR?.split(",")[0]?.trim() || join(home, ".claude");
}

export function listPlaces(environment: Environment): Place[] {
  const homes = new Set([...listHomes(environment), ...findXcodeHomes(environment, "ClaudeAgentConfig")]);
  const ownPlaces = [...homes].map((home) => ({ path: join(home, "projects"), keeps: isTranscriptPath }));
  return [...ownPlaces, ...listCoworkPlaces(environment)];
}

function listHomes({ home, variables }: Environment): string[] {
  // Other tools that read transcripts accept a comma-separated list in this variable, so some users have set it to one.
  const listed = (variables.CLAUDE_CONFIG_DIR ?? "").split(",").map((folder) => folder.trim());
  const chosen = listed.filter((folder) => folder !== "");
  if (chosen.length > 0) return chosen;
  return [join(home, ".claude"), join(variables.XDG_CONFIG_HOME || join(home, ".config"), "claude")];
}

/** The folder beside a transcript that holds the transcripts of the chat's subagents. */
export function listSubagentPlaces(transcriptPath: string): Place[] {
  const folder = transcriptPath.replace(/(?:\.jsonl)?$/, "/subagents");
  return [{ path: folder, keeps: (path) => /agent-[^\\/]*\.jsonl$/.test(path) }];
}

function isTranscriptPath(path: string): boolean {
  return path.endsWith(".jsonl") && !/[\\/](?:(?:tool-results|memory)[\\/][^\\/]*|journal\.jsonl)$/.test(path);
}

/** A Cowork task's `audit.jsonl` repeats its chat as a headless log. */
const COWORK_AUDIT = /[\\/]local_[^\\/]*[\\/]audit\.jsonl$/;

export function isSideFile(path: string): boolean {
  return /\.meta\.json$|[\\/]tool-results[\\/][^\\/]*$/.test(path) || COWORK_AUDIT.test(path);
}

/** Claude Desktop gives each Cowork task a Claude Code home of its own, in a folder `local_…` below this one. */
const COWORK_FOLDER = "local-agent-mode-sessions";
/**
 * Matches a Cowork task's working files, which can be whole repositories: everything in the task's folder except
 * `.claude/projects`.
 */
const COWORK_WORKING_FILES = /[\\/]local_[^\\/]*[\\/](?!\.claude(?:$|[\\/]projects))/;

function listCoworkPlaces(environment: Environment): Place[] {
  const packagedApp = windowsLocalFolder(environment, "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude");
  return [...listSettingsFolders(environment, "Claude"), packagedApp]
    .map((folder) => join(folder, COWORK_FOLDER))
    .filter((path) => existsSync(path))
    .map((path) => ({
      path,
      keeps: (file) => /[\\/]\.claude[\\/]projects[\\/]/.test(file) && isTranscriptPath(file),
      enters: (folder) => !COWORK_WORKING_FILES.test(folder.slice(path.length)),
    }));
}

/**
 * Reads a Cowork task's title and working folder from the JSON file beside the task's folder. The working folder in the
 * transcript is of no use, since it is a sandbox.
 */
export function readCoworkTask(transcriptPath: string): SideFacts | undefined {
  if (!transcriptPath.includes(COWORK_FOLDER)) return undefined;
  const taskFolder = /^(.*[\\/]local_[^\\/]*)[\\/]\.claude[\\/]/.exec(transcriptPath)?.[1];
  if (taskFolder === undefined) return undefined;
  const { title, userSelectedFolders } = parseFields(readTextOrEmpty(`${taskFolder}.json`));
  return { title: name(title), cwd: name(list(userSelectedFolders)[0]) ?? "Cowork" };
}
