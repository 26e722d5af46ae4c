import { expect, test } from "vitest";
import { claude, codex, machine } from "../../support/machine.js";

/** A reply after 90 s, a wait of 10 min that counts as 5, and a reply after 30 s. */
const ROLES = ["user", "assistant", "user", "assistant"];
const CLOCKS = ["10:00:00", "10:01:30", "10:11:30", "10:12:00"];
const SPAN = { active_s: 420, agent_s: 120, messages: 4, turns: 2, first: "2026-03-25T10:00:00.000Z" };

const iso = (clock) => `2026-03-25T${clock}Z`;
const rows = (row) => CLOCKS.map((clock, index) => row(clock, ROLES[index]));
const csv = (spell = iso) =>
  ["chat,role,timestamp", ...rows((clock, role) => `c,${role},${spell(clock)}`), ""].join("\n");

async function imported(text, flags = "") {
  const home = machine();
  home.write("chat.txt", text);
  return { home, ...(await home.run(`import chat.txt ${flags}`)) };
}

test.each([
  ["plain", csv()],
  ["from Excel", `\ufeffsep=;\r\nMy chats;;\r\n;;\r\n${csv().replaceAll(",", ";").replaceAll("\n", "\r\n")};;\r\n`],
  ["with tabs and carriage returns", csv().replaceAll(",", "\t").replaceAll("\n", "\r")],
  [
    "with other names",
    csv()
      .replace("chat,role,timestamp", '"Conversation ID", Sender ,created_at')
      .replaceAll("user", "Human")
      .replaceAll("assistant", "AI"),
  ],
  [
    "newest first, with text",
    ["text,chat,role,timestamp", ...rows((clock, role) => `"a,\n""b""",c,${role},${iso(clock)}`).reverse()].join("\n"),
  ],
  [
    "with the date apart",
    ["Chat,Role,Date,Time", ...rows((clock, role) => `c,${role},25.03.2026,${clock}`)].join("\n"),
  ],
  ["in seconds", csv((clock) => Date.parse(iso(clock)) / 1000)],
  ["in grouped milliseconds", csv((clock) => `"${Date.parse(iso(clock)).toLocaleString("en-US")}"`)],
  ["in a spreadsheet's days", csv((clock) => (Date.parse(iso(clock)) / 86_400_000 + 25_569).toFixed(6))],
  ["month first", csv((clock) => `3/25/26 ${clock} AM`)],
  ["in words", csv((clock) => `"Mar 25, 2026 ${clock}"`)],
  [
    "as JSON Lines",
    rows((clock, role) => JSON.stringify({ conversation_id: 7, role, created_at: iso(clock) })).join("\n"),
  ],
  [
    "as a JSON array",
    JSON.stringify(
      rows((clock, role) => ({ chat: "c", role, timestamp: iso(clock) })),
      null,
      2,
    ),
  ],
])("a table %s gives the same span", async (_, text) => {
  const { home, status, stderr } = await imported(text);
  expect([status, stderr]).toEqual([0, ""]);
  expect(await home.total()).toMatchObject(SPAN);
});

test("a time with no zone is in --tz, which is remembered and can be corrected", async () => {
  const local = csv((clock) => `2026-03-25 ${clock}`);
  const { home } = await imported(local, "--tz Asia/Tokyo");
  home.write("chat.txt", `${local}\n`);
  await home.text("import chat.txt");
  expect(await home.total()).toMatchObject({ ...SPAN, first: "2026-03-25T01:00:00.000Z" });
  await home.text("import chat.txt --tz UTC");
  expect(await home.total()).toMatchObject(SPAN);
});

test("--replace keeps a chat that spans two tables whole, and the chats that neither has", async () => {
  const { home } = await imported(`${csv()}other,user,${iso("09:00:00")}\n`);
  const [header, ...lines] = csv().split("\n");
  home.write("parts/1.csv", [header, ...lines.slice(0, 2)].join("\n"));
  home.write("parts/2.csv", [header, ...lines.slice(2)].join("\n"));
  await home.text("import parts --replace");
  expect(await home.total()).toMatchObject({ chats: 2, messages: 5 });
});

test("a table that has only grown gets no warning", async () => {
  const { home } = await imported(csv());
  home.write("chat.txt", `${csv()}c,user,${iso("11:00:00")}\n`);
  expect(await home.run("import chat.txt")).toMatchObject({ status: 0, stderr: "" });
});

test("a chat's short name is shown whole", async () => {
  const { home } = await imported(csv().replaceAll("\nc,", "\nsupport-1,"));
  expect(await home.text("stats --by chat")).toContain("support-1");
});

test("a date that could be either way round names the flag, and nothing is guessed", async () => {
  const { home, status, stderr } = await imported(csv((clock) => `03/04/2026 ${clock}`));
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/line 2: "03\/04\/2026 10:00:00".*--date-order day-first/),
  ]);
  expect((await home.run("import chat.txt")).status).toBe(1);
  expect((await home.total()).chats).toBe(0);
  await home.text("import chat.txt --date-order day-first");
  expect((await home.total()).first).toBe("2026-04-03T10:00:00.000Z");
});

test("one date that settles the order settles it for the whole file", async () => {
  const { home } = await imported(`${csv((clock) => `03/04/2026 ${clock}`)}d,user,03/25/2026 09:00\n`);
  expect((await home.total()).first).toBe("2026-03-04T10:00:00.000Z");
});

test("a bad row is reported with its line, and the rest are read", async () => {
  const { home, status, stderr } = await imported(
    `Title\n${csv()}"two\nlines",user,soon\n,user,${iso("10:00:00")}\nc,user,1.77E+12\n`,
  );
  expect(status).toBe(0);
  expect(stderr).toMatch(/line 7: "soon" is not a time.*line 9: it has no chat.*line 10: .*rounded by a spreadsheet/);
  expect(await home.total()).toMatchObject(SPAN);
});

test.each([
  [csv().replace("role", "who"), 'has no "role" column'],
  [csv().replace("c,user", '"c,user'), "line 2 opens a quotation mark"],
  [csv(() => "2026-03-25"), "has no time of day"],
  [Buffer.from(`\ufeff${csv()}`, "utf16le"), "Save it as UTF-8"],
])("what cannot be read is refused with its cause (%#)", async (text, cause) => {
  expect(await imported(text)).toMatchObject({ status: 1, stderr: expect.stringContaining(cause) });
});

test("roles count exactly as given, and an unknown one is named", async () => {
  const { home, stderr } = await imported(csv().replace("assistant", "bob"));
  expect(stderr).toContain('the role "bob" (first on line 3)');
  expect(await home.total()).toMatchObject({ active_s: 720, human_s: 0 });
});

test("exported events give the same spans in an empty store, and change nothing in their own", async () => {
  const first = claude("=a", { cwd: "/code/-api" })
    .prompt(0)
    .tool(0, "Read")
    .tool(2400, "Bash")
    .reply(0)
    .turn(4000, 30);
  const home = machine(
    first,
    codex("b", { cwd: "/other/-api" }).prompt(0).reply(5).prompt(400).call(1, "exec_command"),
  );
  const spans = async (one) =>
    (await one.csv("chats")).map(({ source, title, turns, finished_turns, ...span }) => span);
  const before = await spans(home);
  const events = (await home.text("export --kind events --out events.csv")) || home.path("events.csv");
  const empty = machine();
  for (const one of [empty, home]) await one.text(["import", events]);
  expect([await spans(empty), await spans(home)]).toEqual([before, before]);
  expect((await home.csv("chats")).map(({ source }) => source)).toEqual(["claude-code", "codex"]);
});

test("exported events give the same turns again, with their outcomes", async () => {
  const chat = claude().prompt(0).tool(4, "Read").call(1, "AskUserQuestion").result(30).reply(2);
  chat.prompt(9).call(1, "Bash").interrupt(3).prompt(9).apiError(1).notification(60, "timer").reply(4);
  const home = machine(chat.prompt(9).tool(9000, "Edit").reply(1).prompt(9).call(1, "Bash"));
  const turns = async (one) =>
    (await one.csv("turns")).map((turn) =>
      Object.entries(turn)
        .slice(0, 14)
        .filter(([name]) => name !== "source"),
    );
  await home.text("export --kind events --out events.csv");
  const empty = machine();
  await empty.text(["import", home.path("events.csv")]);
  expect(new Set((await home.csv("turns")).map(({ outcome }) => outcome)).size).toBe(5);
  expect(await turns(empty)).toEqual(await turns(home));
  expect(await empty.total()).toEqual(await home.total());
});

test("a stated cell that cannot be read is named, and its row is kept", async () => {
  const home = machine();
  const rows = ["a,user,2026-03-09T10:00Z,prompt,done,n/a", "a,user,2026-03-09T11:00Z,prompt,done,9 s"];
  const { stdout, stderr } = await home.run([
    "import",
    home.write("t.csv", `chat,role,timestamp,trigger,outcome,duration_s\n${rows.join("\n")}`),
  ]);
  expect(stdout + stderr).toContain('line 2: duration_s "n/a"');
  expect(await home.turns()).toEqual(["prompt done ", "prompt done 9"]);
});

const withDurations = (separator, ...durations) =>
  [
    "chat role timestamp trigger outcome duration_s".split(" "),
    ...durations.map((duration, hour) => ["a", "user", iso(`1${hour}:00:00`), "prompt", "done", duration]),
  ]
    .map((cells) => cells.join(separator))
    .join("\n");

test.each([
  [";", ["1.200", "0,5"], [1200, 0.5]],
  [";", ["1,200", "0,5"], [1.2, 0.5]],
  [";", ["1.200", "0.5"], [1.2, 0.5]],
  [",", ['"1,200"', "0.5"], [1200, 0.5]],
  [",", ["12.345", "7"], [12.345, 7]],
  ["\t", ["1.200", "1.300,25", "1 400"], [1200, 1300.25, 1400]],
])("with %j between cells, the durations %j are %j", async (separator, typed, seconds) => {
  const { home, stderr } = await imported(withDurations(separator, ...typed));
  expect([stderr, await home.turns()]).toEqual(["", seconds.map((length) => `prompt done ${length}`)]);
});

test.each([
  [";", ["7", "1.200"], 'line 3: "1.200" could be 1200 or 1.2'],
  [";", ["12.345"], 'line 2: "12.345" could be 12345 or 12.345'],
  [",", ['"1,200"'], 'line 2: "1,200" could be 1200 or 1.2'],
  [";", ["1.200", "0,5", "0.5"], 'line 4 has "0.5" and line 3 "0,5"'],
  [",", ["1,200"], "line 2: it has more cells than the header"],
])("with %j between cells, the durations %j are refused", async (separator, typed, cause) => {
  const { home, status, stderr } = await imported(withDurations(separator, ...typed));
  expect([status, stderr, await home.turns()]).toEqual([1, expect.stringContaining(cause), []]);
});

test.each([
  ["2025-10-26 02:10", true],
  ["2025-10-26 02:10+01:00", false],
  ["2025-10-26 03:10", false],
])("in Madrid, %s is named as a time that came twice: %s", async (typed, isNamed) => {
  const { stderr } = await imported(`chat,role,timestamp\na,user,${typed}\n`, "--tz Europe/Madrid");
  expect(/clocks went back.*line 2/.test(stderr)).toBe(isNamed);
});
