import { existsSync, readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import ICAL from "ical.js";
import { describe, expect, test } from "vitest";
import { claude, machine } from "../../../support/machine.js";

/** On Monday api has 10:00 to 10:05 and web the ten minutes after. On Sunday api has 14:00:20 to 14:12:50. */
function week(title = "Login", settings = {}) {
  const home = machine(
    claude("a").turn(0, 600).title(title),
    claude("b", { cwd: "/code/web" }).turn(300, 600),
    claude("c", { start: "2026-03-15T14:00:20Z" }).turn(0, 750),
  );
  home.write("nem/config.json", JSON.stringify({ clients: { Acme: ["api", "web"] }, ...settings }));
  return home;
}

const lines = async (home, more) => (await home.text(`timesheet ${more}`)).trim().split(/\r?\n/);

test("a week is days by projects, with totals both ways", async () => {
  expect((await lines(week(), "--round 15m --rounding up")).slice(2, 9)).toEqual([
    "2026-03-09  Mon 09  Tue 10  Wed 11  Thu 12  Fri 13  Sat 14  Sun 15  Total",
    "api           0:15       ·       ·       ·       ·       ·    0:15   0:30",
    "web           0:15       ·       ·       ·       ·       ·       ·   0:15",
    "Total         0:30       ·       ·       ·       ·       ·    0:15   0:45",
    "",
    "Total 0:45 (0.75 h), from 0:28 with each day's entries rounded up to 15m.",
    "No time is left out for agents working unattended.",
  ]);
});

test("what rounds to nothing is left out of the screen as of a file, and is counted under the total", async () => {
  const home = week();
  const remark = "2 entries (0:15 in all) round to nothing, and are left out.";
  const rounding = "--round 12m --rounding down";
  expect((await lines(home, rounding)).slice(2, 8)).toEqual([
    "2026-03-09  Mon 09  Tue 10  Wed 11  Thu 12  Fri 13  Sat 14  Sun 15  Total",
    "api              ·       ·       ·       ·       ·       ·    0:12   0:12",
    "Total            ·       ·       ·       ·       ·       ·    0:12   0:12",
    "",
    "Total 0:12 (0.20 h), from 0:28 with each day's entries rounded down to 12m.",
    remark,
  ]);
  const { stdout, stderr } = await home.run(`timesheet ${rounding} --format csv`);
  expect(parse(stdout, { columns: true, bom: true })).toMatchObject([{ date: "2026-03-15", project: "api" }]);
  expect(stderr).toContain(remark);
  // These rows are not rounded, so none is missing.
  expect((await home.run(`timesheet ${rounding} --format ics`)).stderr).not.toContain("to nothing");
});

test("a sheet that all rounds to nothing has no table, and still gives its time", async () => {
  expect((await lines(week(), "web --round 1h")).slice(1, 4)).toEqual([
    "",
    "Total 0:00 (0.00 h), from 0:10 with each day's entries rounded to the nearest",
    "1h.",
  ]);
  expect(await lines(week(), "web --round 1h")).toContain("1 entry (0:10) rounds to nothing, and is left out.");
});

test("a long name leaves the week within 80 columns", async () => {
  const home = machine(claude("a", { cwd: `/code/${"long-".repeat(20)}` }).turn(0, 60));
  expect(Math.max(...(await lines(home, "")).map(({ length }) => length))).toBeLessThanOrEqual(80);
});

test.each([
  [
    "csv --round 6m",
    "date,client,project,branch,hours,exact_hours,rounded_s,duration_s,description",
    "2026-03-15,Acme,api,,0.2,0.2083,720,750,Work on api",
  ],
  [
    "toggl --email ann@example.com",
    "Email,Client,Project,Description,Start date,Start time,Duration",
    "ann@example.com,Acme,api,Work on api,2026-03-15,14:00:20,00:12:30",
  ],
  [
    "harvest --first-name Ann --last-name Lee --round 15m",
    "Date,Client,Project,Task,Notes,Hours,First name,Last name",
    "2026-03-15,Acme,api,Development,Work on api,0.25,Ann,Lee",
  ],
])("--format %s", async (more, header, last) => {
  const written = await lines(week(), `--format ${more}`);
  expect([written[0], written.at(-1)]).toEqual([header, last]);
});

test.each([
  ["MM/DD/YYYY", "12h", "h:mm", "03/15/2026,3:00 PM,0:13"],
  ["DD.MM.YYYY", "24h", "hh:mm:ss", "15.03.2026,15:00:20,00:12:30"],
  ["YYYY-MM-DD", "24h", "decimal", "2026-03-15,15:00,0.2167"],
])("Clockify gets local times as %s, %s and %s", async (date_format, time_format, duration_format, cells) => {
  const home = week("Login", { email: "ann@example.com", date_format, time_format, duration_format });
  expect((await lines(home, "--format clockify --tz Europe/Madrid")).at(-1)).toBe(
    `api,Acme,Work on api,ann@example.com,${cells}`,
  );
});

test.each([
  ["toggl", "Toggl needs --email, as in your account there. To set this once: `nem config email VALUE`"],
  ["toggl --email ann", "is not an email address"],
  ["clockify --email a@example.com --time-format 24h", /--date-format \(MM\/DD.*--duration-format/],
  ["harvest --first-name Ann", "Harvest needs --last-name"],
])("--format %s asks for what is missing, and writes no file", async (more, message) => {
  const home = week();
  expect(await home.run(`timesheet --out x.csv --format ${more}`)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(message),
  });
  expect(existsSync(home.path("x.csv"))).toBe(false);
});

test("Harvest needs a client for each project", async () => {
  const { stderr } = await week("Login", { clients: { Acme: ["api"] } }).run(
    "timesheet --format harvest --first-name A --last-name B",
  );
  expect(stderr).toContain("Harvest needs a client for web");
});

test("stretches stay exact where rounding is set, and nem says so", async () => {
  const { stdout, stderr } = await week().run("timesheet --format timewarrior --round 1h");
  expect(JSON.parse(stdout).slice(0, 2)).toEqual([
    { id: 3, start: "20260309T100000Z", end: "20260309T100500Z", tags: ["Acme", "api"], annotation: "Login" },
    { id: 2, start: "20260309T100500Z", end: "20260309T101500Z", tags: ["Acme", "web"], annotation: "Work on web" },
  ]);
  expect(stderr).toContain("Not rounded");
});

test("the hours of a Markdown sheet add up as they are printed", async () => {
  const home = machine(...[9, 10, 11].map((day) => claude(`c${day}`, { start: Date.UTC(2026, 2, day) }).turn(0, 200)));
  await home.text("timesheet --out hours.md");
  expect(readFileSync(home.path("hours.md"), "utf8").match(/0\.\d\d/g)).toEqual(["0.06", "0.06", "0.05", "0.17"]);
});

test("a title stays text in every format", async () => {
  const title = `=1+1 | <b>[x](https://example.com), a;b\\ ${"é😀".repeat(40)}\nEND:VEVENT`;
  const home = week(title);
  const oneLine = title.replace("\n", " ");
  expect(parse(await home.text("timesheet --format csv"), { columns: true })[0].description).toBe(`'${oneLine}`);
  expect(await home.text("timesheet --format markdown")).toContain("=1+1 \\| \\<b\\>\\[x\\](https\\://example.com)");
  const ics = await home.text("timesheet --format ics");
  const events = new ICAL.Component(ICAL.parse(ics))
    .getAllSubcomponents("vevent")
    .map((event) => new ICAL.Event(event));
  expect(events.map(({ summary, duration }) => `${summary} ${duration.toSeconds()}`)).toEqual([
    "Acme / api 300",
    "Acme / web 600",
    "Acme / api 750",
  ]);
  expect(events[0].description).toBe(oneLine);
  expect(Math.max(...ics.split("\r\n").map((line) => Buffer.byteLength(line)))).toBeLessThanOrEqual(75);
});

describe("when the clocks go back", () => {
  /** In Madrid, 03:00 became 02:00 at 01:00 UTC. */
  const workAt = (project, utc, seconds) =>
    claude(`${project}-${utc}`, { cwd: `/code/${project}`, start: `2025-10-26T${utc}:00Z` }).turn(0, seconds);
  const flags = "--email a@example.com --tz Europe/Madrid";
  const timesOf = async (home, more) =>
    (await lines(home, `${more} ${flags}`)).slice(1).map((line) => line.split(",").slice(-3).join(" "));

  test("work in the second 02:10 follows that in the first, also on a sheet of its own", async () => {
    const home = machine(workAt("api", "00:10", 600), workAt("web", "01:10", 600), workAt("api", "09:00", 60));
    expect(await timesOf(home, "--format toggl")).toEqual([
      "2025-10-26 02:10:00 00:10:00",
      "2025-10-26 02:20:00 00:10:00",
      "2025-10-26 10:00:00 00:01:00",
    ]);
    expect(await timesOf(home, "web --format toggl")).toEqual(["2025-10-26 02:20:00 00:10:00"]);
    expect((await home.run(`timesheet --format toggl ${flags}`)).stderr).toContain("clocks went back on 2025-10-26");
  });

  test("a row that spans the change keeps its length, and the next starts after it", async () => {
    const home = machine(workAt("api", "00:55", 600), workAt("web", "01:56", 300));
    const clockify = "--format clockify --date-format YYYY-MM-DD --time-format 24h --duration-format h:mm";
    expect(await timesOf(home, clockify)).toEqual(["2025-10-26 02:55 0:10", "2025-10-26 03:05 0:05"]);
  });

  test("rows keep their date where the repeated hour is the day's last", async () => {
    const at = (id, utc) => claude(id, { start: `2025-04-06T${utc}:00Z` }).turn(0, 600);
    const home = machine(at("a", "02:45"), at("b", "03:45"));
    const written = await lines(home, "--format toggl --email a@example.com --tz America/Santiago");
    expect(written.slice(1).map((line) => line.slice(-28, -9))).toEqual(["2025-04-05,23:40:00", "2025-04-05,23:50:00"]);
  });
});
