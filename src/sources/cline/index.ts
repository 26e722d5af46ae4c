/** Cline, and Roo and Kilo, which descend from it. */

import { join } from "node:path";
import type { Environment } from "../../platform/environment.js";
import type { Place } from "../../platform/files/find-files.js";
import { listEditorFolders, readPathSetting } from "../editors.js";
import { transcript as opencode, readDatabase } from "../opencode/formats.js";
import { databasePlace } from "../opencode/index.js";
import { databaseOnly } from "../reading/database.js";
import type { Source } from "../source.js";
import { manifestFacts, messages } from "./messages.js";
import { EXTENSIONS, type Extension, taskFormat } from "./tasks.js";

export const cline: Source = {
  name: "cline",
  label: "Cline",
  gives: ["causes", "questions", "subagents", "title"],
  verified: "run",
  places(environment) {
    const { CLINE_SESSION_DATA_DIR, CLINE_DATA_DIR, CLINE_DIR } = environment.variables;
    const data = CLINE_DATA_DIR || join(CLINE_DIR || join(environment.home, ".cline"), "data");
    return [
      { path: CLINE_SESSION_DATA_DIR || join(data, "sessions"), keeps: (path) => path.endsWith(".messages.json") },
      tasksIn(data),
      ...taskPlaces(environment, "cline"),
    ];
  },
  isSideFile: (path) =>
    /[\\/](\d{13}_\w+)[\\/]\1\.json$|[\\/](?:api_conversation_history|task_metadata|history_item)\.json$/.test(path),
  readSideFacts: manifestFacts,
  formats: [messages, taskFormat("cline")],
};

export const roo: Source = {
  name: "roo",
  label: "Roo Code",
  gives: ["causes", "interrupts", "questions", "subagents"],
  verified: "docs",
  places: (environment) => taskPlaces(environment, "roo"),
  formats: [taskFormat("roo")],
};

/** Kilo is now a fork of OpenCode. Its database has the same layout, and so is known by its name or its own tables. */
const kiloDatabase = databaseOnly("kilo", opencode.version, (tables, file) => {
  const isNamed = /[\\/]kilo(?:-[^\\/]+)?\.db$/.test(file.path);
  const isKilos = isNamed || tables.select("select 1 from sqlite_master where name like 'kilo%'").length > 0;
  return isKilos && readDatabase(tables, file);
});

export const kilo: Source = {
  name: "kilo",
  label: "Kilo Code",
  gives: ["causes", "interrupts", "questions", "subagents", "title"],
  verified: "docs",
  places: (environment) => [databasePlace(environment, "kilo"), ...taskPlaces(environment, "kilo")],
  formats: [kiloDatabase, taskFormat("kilo")],
};

function taskPlaces(environment: Environment, extension: Extension): Place[] {
  const { folders, settings } = EXTENSIONS[extension];
  const homes = listEditorFolders(environment).flatMap((user) => [
    ...folders.map((folder) => join(user, "globalStorage", folder)),
    ...settings.flatMap((setting) => readPathSetting(user, setting)),
  ]);
  return [...new Set(homes)].map(tasksIn);
}

function tasksIn(folder: string): Place {
  return {
    path: join(folder, "tasks"),
    keeps: (path) => /[\\/]ui_messages\.json$/.test(path),
    // A task's checkpoints are whole copies of its project.
    enters: (path) => !path.endsWith("checkpoints"),
  };
}
