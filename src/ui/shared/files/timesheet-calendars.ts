/** The formats that hold stretches in UTC. */

import type { Timesheet } from "../../../app/reports/timesheet/timesheet.js";
import { hashKey } from "../../../core/hash.js";
import { printable } from "../../../core/printable.js";
import { SECOND_MS } from "../../../core/time/durations.js";
import { iso } from "../../../core/time/figures.js";
import { Failure } from "../../../platform/errors.js";
import { toJson } from "../../cli/terminal/text.js";
import { snapToGrid } from "../labels/timesheet.js";

function stamp(atMs: number): string {
  return iso(atMs).replace(/[-:]|\.\d+/g, "");
}

/** As `timew export` writes it, where the latest interval is number 1. */
export function timewarriorJson({ stretches }: Timesheet): string {
  const lines = snapToGrid(stretches, SECOND_MS).map(
    ({ client, project, branch, description, startMs, endMs }, index, all) => {
      const tags = [...new Set([client, project, branch])].flatMap((tag) => (tag ? printable(tag) : []));
      return toJson(
        {
          id: all.length - index,
          start: stamp(startMs),
          end: stamp(endMs),
          tags,
          annotation: printable(description) || undefined,
        },
        0,
      );
    },
  );
  return `[\n${lines.join(",\n")}\n]\n`;
}

/** RFC 5545. An event keeps its UID while its start stays, so that a second import can update it. */
export function iCalendar({ stretches }: Timesheet, nowMs: number): string {
  const events = snapToGrid(stretches, SECOND_MS).flatMap(
    ({ client, project, branch, description, startMs, endMs }) => [
      "BEGIN:VEVENT",
      `UID:${stamp(startMs)}-${hashKey(project).toString(16)}@nem`,
      `DTSTAMP:${stamp(nowMs)}`,
      `DTSTART:${stamp(startMs)}`,
      `DTEND:${stamp(endMs)}`,
      `SUMMARY:${escaped([client, project, branch].filter(Boolean).join(" / "))}`,
      ...(description ? [`DESCRIPTION:${escaped(description)}`] : []),
      "END:VEVENT",
    ],
  );
  if (events.length === 0) throw new Failure("there is no time to write, and a calendar file cannot be empty.");
  return ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//nem//timesheet//EN", ...events, "END:VCALENDAR"]
    .map(folded)
    .join("");
}

function escaped(text: string): string {
  return printable(text).replace(/[\\;,]/g, "\\$&");
}

const LINE_BYTES = 75;

function folded(line: string): string {
  let [text, bytes] = ["", 0];
  for (const character of line) {
    const size = Buffer.byteLength(character);
    if (bytes + size > LINE_BYTES) [text, bytes] = [`${text}\r\n `, 1];
    [text, bytes] = [text + character, bytes + size];
  }
  return `${text}\r\n`;
}
