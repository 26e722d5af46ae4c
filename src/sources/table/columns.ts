/** A column's usual names, the best first. Case, spaces and punctuation do not count. */
const NAMES = {
  chat: "chat chatid conversationid conversation sessionid session threadid thread",
  role: "role sender speaker author authorrole from",
  timestamp: "timestamp createdat createtime datetime sentat time ts created date",
  date: "date day",
  clock: "time",
  project: "project projectname repository repo",
  path: "projectpath cwd",
  // The rest are those of `nem export --kind events`.
  gap: "countsas",
  trigger: "trigger",
  outcome: "outcome",
  duration: "durations",
  finished: "finished",
  model: "model",
  branch: "branch",
  calls: "toolcalls",
  blocked: "blockeds",
} as const;

export type Column = keyof typeof NAMES;
const COLUMNS = Object.keys(NAMES).filter((name): name is Column => name in NAMES);
export type Columns = Partial<Record<Column, string>>;

export const REQUIRED_COLUMNS = ["chat", "role", "timestamp"] as const;

/** Which of these headings is which column. `date` and `clock` are set only where the time is split over two. */
export function matchColumns(headings: readonly string[]): Columns {
  // A heading may carry a unit or a zone: "Timestamp (UTC)".
  const plain = headings.map((heading) =>
    heading
      .slice(0, 80)
      .toLowerCase()
      .replace(/\(.*\)|utc\W*$|[^a-z]/g, ""),
  );
  const find = (column: Column): string | undefined =>
    NAMES[column]
      .split(" ")
      .map((name) => headings[plain.indexOf(name)])
      .find((heading) => heading !== undefined);
  const [timestamp, date, clock] = [find("timestamp"), find("date"), find("clock")];
  const split = date !== undefined && timestamp === clock ? { date, clock } : {};
  return {
    ...Object.fromEntries(COLUMNS.map((column) => [column, find(column)])),
    date: undefined,
    clock: undefined,
    ...split,
  };
}

export function listMissingColumns(headings: readonly string[]): string[] {
  const columns = headings.length > 1 ? matchColumns(headings) : {};
  return REQUIRED_COLUMNS.filter((column) => columns[column] === undefined);
}
