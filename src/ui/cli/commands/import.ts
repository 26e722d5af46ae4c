import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Argv } from "yargs";
import type { Imported } from "../../../app/ingest/import-files.js";
import { count } from "../../../core/format.js";
import { sum } from "../../../core/quantiles.js";
import { causeOf, UsageError } from "../../../platform/errors.js";
import { namedPlace } from "../../../platform/find-files.js";
import { rememberFolders } from "../../../store/files.js";
import { listChats } from "../../../store/queries.js";
import { printable, toJson } from "../../render/text.js";
import type { Context } from "../context.js";
import { JSON_OPTION, VALUE } from "../options.js";
import { calendarOf } from "../scope.js";
import { allPlaces, sync, whereNemLooked, withStore } from "../sync.js";

export function register(program: Argv, context: Context): Argv {
  return program.command(
    ["import [path..]", "ingest"],
    "Read transcripts, logs, tables or another store",
    (command) =>
      command
        .positional("path", { type: "string", array: true, describe: "Files or folders. Folders are remembered" })
        .options({
          tz: { ...VALUE, describe: "The zone of a table's times that give none" },
          "date-order": { choices: ["day-first", "month-first"] as const, describe: "How a table means 03/04/2026" },
          replace: { type: "boolean", describe: "A corrected table's rows replace those held for its chats" },
          ...JSON_OPTION,
        })
        .example("nem import", "Everything new in every agent's default place")
        .example("nem import ~/backup/claude", "That folder too, from now on")
        .example("nem import server.db", "Merge another machine's store"),
    (args) =>
      withStore(context, async (db) => {
        const replace = args.replace === true;
        if (replace && !args.path?.length) throw new UsageError("--replace needs the table's path");
        const paths = (args.path ?? []).map((path) => resolve(context.cwd, path));
        const folders = paths.filter((path) => isFolder(path, context));
        const zone = args.tz && calendarOf(args.tz, context.config()).zone;
        const hints = { ...(zone && { zone }), ...(args.dateOrder && { dateOrder: args.dateOrder }) };
        await rememberFolders(db, folders, hints);
        const places = paths.length > 0 ? paths.map(namedPlace) : await allPlaces(db, context);
        const imported = await sync(db, context, places, { files: new Set(paths), hints, replace });
        const { files, chats, events, turns, skippedIn, unrecognised, problems } = imported;
        // In a folder, one bad file stops nothing. A file that was asked for by name has to be read.
        if (paths.some((path) => imported.failed.has(path) && (files === 0 || !unrecognised.includes(path))))
          process.exitCode = 1;
        if (args.json) {
          const counts = { files, chats: chats.size, events, turns, skipped_lines: sum(skippedIn.values()) };
          context.print(toJson({ ...counts, unrecognised, problems }));
        } else if (paths.length === 0 && files === 0 && (await listChats(db)).length === 0) {
          context.print(whereNemLooked(places));
        } else if (files > 0 || !process.exitCode) {
          context.print(summary(imported));
          for (const folder of folders) context.print(`nem reads ${printable(folder)} before every report.`);
        }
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

function summary({ files, chats, events, turns, refused }: Imported): string {
  if (files === 0) return "Nothing new.";
  const leftOut = refused.size > 0 ? ` Left out ${count(refused.size, "forgotten or excluded chat")}.` : "";
  return `Read ${count(files, "file")}: ${count(chats.size, "chat")}, ${count(events, "event")}, ${count(turns, "new turn")}.${leftOut}`;
}
