/** What the tables of `nem stats --by` and `nem profile --by` share. */

import type { Stats } from "../../../app/reports/stats.js";
import type { Grouping } from "../../../app/scope/groupings.js";
import { isCalendarUnit } from "../../../app/scope/groupings.js";
import { PROJECT_COLUMN } from "../../shared/columns.js";
import { groupingHead, groupName } from "../../shared/labels/time-columns.js";
import type { Column } from "./table.js";
import { noteHiddenRows } from "./table.js";
import type { View } from "./view.js";

type Group = Pick<Stats["groups"][number], "key" | "project" | "title">;

/** The columns that say what each row of a grouping is. The first may shrink to `leastWidth`. */
export function keyColumns(by: Grouping, view: View, leastWidth: number): Column<Group>[] {
  return [
    { head: groupingHead(by), cell: (group) => nameGroup(group, by, view), shrinksTo: by === "chat" ? 36 : leastWidth },
    { ...PROJECT_COLUMN, shrinksTo: 8 },
    {
      head: by === "pr" ? "Branch" : "Title",
      cell: ({ key, title }) => (by === "chat" && key ? view.titles.get(key) : title) ?? "",
      shrinksTo: 10,
    },
  ];
}

function nameGroup({ key, project }: Group, by: Grouping, view: View): string {
  // A key such as `api:main` begins with the project, which has a column of its own.
  const name = project && key?.startsWith(`${project}:`) ? key.slice(project.length + 1) : key;
  return by === "chat" && name !== null ? view.shortId(name) : groupName(by, name);
}

/** A list of days, weeks or months is cut at its start. Any other is ranked, and is cut at its end. */
export function noteHiddenGroups(view: View, by: Grouping, totalGroups: number): string {
  if (isCalendarUnit(by)) return noteHiddenRows(view, totalGroups, `earlier ${by}`);
  return noteHiddenRows(view, totalGroups, "more", "more");
}
