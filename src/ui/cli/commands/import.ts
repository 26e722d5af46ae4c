/** `nem import`: reads new transcript records into the store, and prints how much was read. */

import type { ImportResult } from "../../../app/admin/import.js";
import { importHistory } from "../../../app/admin/import.js";
import { count } from "../../../core/numbers.js";
import { printable } from "../../../core/printable.js";
import { toJson } from "../../shared/files/json.js";
import { describePlacesSearched } from "../../shared/labels/empty-report.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION } from "../present.js";

export default defineCommand(importHistory, {
  aliases: ["ingest"],
  options: JSON_OPTION,
  examples: {
    "nem import": "Everything new in every agent's default place",
    "nem import ~/backup/claude": "That folder too, from now on",
    "nem import server.db": "Merge another machine's store",
  },
  async run(context, args) {
    const result = await importHistory.run(context, args);
    if (args.json) context.print(toJson(result.counts));
    else if (result.lookedIn) context.print(describePlacesSearched(result.lookedIn));
    else if (result.counts.files > 0 || !result.failed) {
      context.print(summariseImport(result));
      for (const folder of result.folders) context.print(`nem reads ${printable(folder)} before every report.`);
    }
    return result.failed ? 1 : 0;
  },
});

function summariseImport({ counts: { files, chats, events, turns }, refused }: ImportResult): string {
  if (files === 0) return "Nothing new.";
  const leftOut = refused > 0 ? ` Left out ${count(refused, "forgotten or excluded chat")}.` : "";
  return `Read ${count(files, "file")}: ${count(chats, "chat")}, ${count(events, "event")}, ${count(turns, "new turn")}.${leftOut}`;
}
