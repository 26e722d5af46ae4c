/** `nem import`: reads the given files and folders, or else the agents' usual places, and counts what it found. */

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { sum } from "../../core/statistics.js";
import { explainError, UsageError } from "../../platform/errors.js";
import type { FileProblem } from "../../platform/files/find-files.js";
import { rememberFolders } from "../../store/archive/files.js";
import { deriveDetails } from "../../store/derivation/details.js";
import { listChatLocations } from "../../store/queries/chats.js";
import type { Host } from "../host.js";
import { sync } from "../ingest/import-files.js";
import { listMainPlaces, namedPlace } from "../ingest/places.js";
import { readCalendarOption } from "../scope/options.js";
import { withStore } from "../store.js";
import { defineUseCase } from "../use-case.js";

export type ImportResult = {
  readonly counts: {
    readonly files: number;
    readonly chats: number;
    readonly events: number;
    readonly turns: number;
    readonly skipped_lines: number;
    readonly unrecognised: readonly string[];
    readonly problems: readonly FileProblem[];
  };
  /** How many chats were left out, as forgotten or excluded. */
  readonly refused: number;
  /** The folders that are now remembered. */
  readonly folders: readonly string[];
  /** Whether a path that the user named could not be read. */
  readonly failed: boolean;
  /** Where nem looked, if the store is still empty. Otherwise null. */
  readonly lookedIn: readonly string[] | null;
};

export const importHistory = defineUseCase({
  name: "import",
  summary: "Read transcripts, logs, tables or another store",
  options: {
    path: { positional: true, list: true, describe: "Files or folders. Folders are remembered" },
    tz: { describe: "The zone of a table's times that give none" },
    "date-order": { choices: ["day-first", "month-first"], describe: "How a table means 03/04/2026" },
    replace: { flag: true, describe: "A corrected table's rows replace those held for its chats" },
  },
  run: (host, { path: typed = [], tz, "date-order": dateOrder, replace = false }) =>
    withStore(host, async (store): Promise<ImportResult> => {
      if (replace && typed.length === 0) throw new UsageError("--replace needs the table's path");
      const paths = typed.map((path) => resolve(host.cwd, path));
      const kinds = paths.map((path) => classifyPath(path, host));
      const folders = paths.filter((_, index) => kinds[index] === "folder");
      const zone = tz && readCalendarOption(tz, store.config).zone;
      const hints = { ...(zone && { zone }), ...(dateOrder && { dateOrder }) };
      await rememberFolders(store.db, folders, hints);
      const places = paths.length > 0 ? paths.map(namedPlace) : undefined;
      const imported = await sync(store, host, places, {
        request: { files: new Set(paths), hints, replace },
        // Details that were all made at the end would leave the second core idle for about a fifth of a first import.
        whileReading: (chats) => deriveDetails({ db: store.db }, chats),
      });
      await deriveDetails(store);
      const { files, chats, events, turns, skippedIn, unrecognised, problems, refused } = imported;
      // A bad file inside a folder does not fail the command, but a bad file that the user named does. The exception is
      // a named file of no known format, provided that other files were read.
      const isUnread = (path: string): boolean =>
        imported.failed.has(path) && (files === 0 || !unrecognised.includes(path));
      const isEmpty = !places && files === 0 && (await listChatLocations(store.db)).length === 0;
      return {
        counts: {
          files,
          chats: chats.size,
          events,
          turns,
          skipped_lines: sum(skippedIn.values()),
          unrecognised,
          problems,
        },
        refused: refused.size,
        folders,
        failed: kinds.includes("missing") || paths.some(isUnread),
        lookedIn: isEmpty ? await listMainPlaces(store, host) : null,
      };
    }),
});

/** What a path is. A missing one gets a warning, and the other paths are still read. */
function classifyPath(path: string, host: Host): "folder" | "file" | "missing" {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch (error) {
    host.warn(`${path}: ${explainError(error)}`);
    return "missing";
  }
}
