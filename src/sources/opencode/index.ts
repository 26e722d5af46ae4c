import { basename, join, resolve } from "node:path";
import { xdgDataFolder } from "../../platform/app-folders.js";
import type { Environment } from "../../platform/environment.js";
import type { Place } from "../../platform/files/find-files.js";
import type { Source } from "../source.js";
import { isSessionFile, isStorageSideFile, jsonFiles, messageFacts, transcript } from "./formats.js";

export const opencode: Source = {
  name: "opencode",
  label: "OpenCode",
  gives: ["causes", "interrupts", "questions", "subagents", "title"],
  verified: "run",
  places: (environment) => [
    databasePlace(environment, "opencode"),
    { path: join(xdgDataFolder(environment, "opencode"), "storage", "session"), keeps: isSessionFile },
  ],
  isSideFile: isStorageSideFile,
  readSideFacts: messageFacts,
  setup: () => import("./setup.js"),
  resumeCommand: (chat) => ["opencode", "--session", chat],
  formats: [transcript, jsonFiles],
};

/** Where OpenCode, or a fork of it with this name, keeps its database. */
export function databasePlace(environment: Environment, name: string): Place {
  const moved = environment.variables[`${name.toUpperCase()}_DB`];
  return {
    path: resolve(xdgDataFolder(environment, name), moved ?? ""),
    keeps: (path) => new RegExp(String.raw`^${name}(?:-.+)?\.db$`).test(basename(path)),
    // Whole repositories and their snapshots lie below the database.
    enters: () => false,
  };
}
