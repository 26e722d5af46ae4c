import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Argv } from "yargs";
import { causeOf } from "../../errors.js";
import { namedPlace } from "../../import/discover.js";
import type { Imported } from "../../import/import.js";
import { toJson } from "../../render/text.js";
import { rememberFolders } from "../../store/files.js";
import { listChats } from "../../store/queries.js";
import { count } from "../../timing/format.js";
import { sum } from "../../timing/quantiles.js";
import type { Context } from "../context.js";
import { JSON_OPTION } from "../options.js";
import { allPlaces, sync, whereNemLooked, withStore } from "../sync.js";

export function register(program: Argv, context: Context): Argv {
  return program.command(
    ["import [path..]", "ingest"],
    "Read transcripts into the store",
    (command) =>
      command
        .positional("path", { type: "string", array: true, describe: "Files or folders. Folders are remembered" })
        .options(JSON_OPTION)
        .example("nem import", "Everything new in every agent's default place")
        .example("nem import ~/backup/claude", "That folder too, from now on"),
    (args) =>
      withStore(context, async (db) => {
        const paths = (args.path ?? []).map((path) => resolve(context.cwd, path));
        const folders = paths.filter((path) => isFolder(path, context));
        await rememberFolders(db, folders);
        const places = paths.length > 0 ? paths.map(namedPlace) : await allPlaces(db, context);
        const imported = await sync(db, context, places);
        const { files, chats, events, turns, skippedIn, unrecognised, problems } = imported;
        // In a folder, one bad file stops nothing. A file that was asked for by name has to be read.
        const failed = [...problems.map(({ path }) => path), ...(files === 0 ? unrecognised : [])];
        if (failed.some((path) => paths.includes(path))) process.exitCode = 1;
        if (args.json) {
          const counts = { files, chats: chats.size, events, turns, skipped_lines: sum(skippedIn.values()) };
          context.print(toJson({ ...counts, unrecognised, problems }));
        } else if (files === 0 && !process.exitCode && (await listChats(db)).length === 0) {
          context.print(whereNemLooked(places));
        } else if (files > 0 || !process.exitCode) context.print(summary(imported));
      }),
  );
}

/** A path that is not there is named, and fails the run once the rest are read. */
function isFolder(path: string, context: Context): boolean {
  try {
    return statSync(path).isDirectory();
  } catch (error) {
    context.warn(`nem: ${path}: ${causeOf(error)}`);
    process.exitCode = 1;
    return false;
  }
}

function summary({ files, chats, events, turns }: Imported): string {
  if (files === 0) return "Nothing new.";
  return `Read ${count(files, "file")}: ${count(chats.size, "chat")}, ${count(events, "event")}, ${count(turns, "new turn")}.`;
}
