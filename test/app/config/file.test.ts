import { expect, test } from "vitest";
import { loadConfig, salvageConfig } from "../../../src/app/config/file.js";
import { DEFAULT_CONFIG } from "../../../src/app/config/settings.js";
import { Failure } from "../../../src/platform/errors.js";
import { machine } from "../../support/machine.js";

async function configOf(json: string) {
  const home = await machine();
  await home.write("nem/config.json", json);
  return loadConfig(await home.path("nem"), "/home/ann");
}

test.each(["", "// nothing yet", "null", "{}", '{"tz": null, "exclude": null}'])(
  "%j gives the defaults",
  async (json) => {
    expect(await configOf(json)).toEqual(DEFAULT_CONFIG);
  },
);

test("every setting is read, however its key is spelled", async () => {
  const config = await configOf(`{
    "work-cap": "1h30m", "waitCap": 0, "session_gap": "90s", "Time Zone": "Europe/Madrid", "week_starts_on": "Sun",
    "aliases": {"~/old": "new"}, "exclude": ["~/clients", "~ann"], "store_titles": false, "storeWords": false,
    "clients": {"Acme": ["api", "~/acme"], "Beta": "web"}, "Count": "Clock", "round": "15m", "first-name": "Ann",
    "dateFormat": "dd/mm/yyyy",
  }`);
  expect(config).toEqual({
    caps: { workCapMs: 5_400_000, waitCapMs: 0, sessionGapMs: 90_000 },
    timeZone: "Europe/Madrid",
    weekStartsOn: 0,
    aliases: new Map([["/home/ann/old", "new"]]),
    exclude: ["/home/ann/clients", "~ann"],
    storeTitles: false,
    storeWords: false,
    notifyDesktop: false,
    background: true,
    tellTime: false,
    askGuess: false,
    clients: new Map([
      ["Acme", ["api", "/home/ann/acme"]],
      ["Beta", ["web"]],
    ]),
    timesheet: { count: "clock", round: "15m", "first-name": "Ann", "date-format": "DD/MM/YYYY" },
  });
});

test.each([
  ['{"clients": {"Acme": ["api"], "Beta": ["API"]}}', "gives API to both Acme and Beta"],
  ['{"clients": ["Acme"]}', '"clients" must be an object like'],
  ['{"clients": {"Acme": ["a"], "Acme": ["b"]}}', "two lists for Acme"],
  ['{"round": 15}', '"round" must be a duration'],
  ['{"rounding": "ceil"}', 'one of "nearest", "up", "down"'],
])("%s is refused", async (json, cause) => {
  await expect(configOf(json)).rejects.toThrow(cause);
});

test("a repeated exclude or aliases adds up, and of any other key the last wins", async () => {
  const config = await configOf(`{
    "exclude": ["a"], "aliases": {"x": "1", "y": "1"}, "tz": "Asia/Tokyo",
    "exclude": ["b"], "Aliases": {"y": "2"}, "timezone": "UTC", "Exclude": ["c"], "exclude": null
  }`);
  expect(config.exclude).toEqual(["a", "b", "c"]);
  expect(Object.fromEntries(config.aliases)).toEqual({ x: "1", y: "2" });
  expect(config.timeZone).toBe("UTC");
});

test("a wrong value that a later one follows is not refused, and its names still count", async () => {
  const config = await configOf('{"tz": 5, "tz": "UTC", "exclude": "a", "exclude": [1, "b"], "exclude": ["c"]}');
  expect(config).toMatchObject({ timeZone: "UTC", exclude: ["a", "b", "c"] });
});

test.each([
  ['{"work_cap": 10}', '"work_cap" must be a duration like "10m", not 10'],
  ['{"wait_cap": "soon"}', '"wait_cap" must be a duration like "10m", not "soon"'],
  ['{"tz": "Mars/Olympus"}', '"tz" must be a time zone like "Europe/Madrid", not "Mars/Olympus"'],
  ['{"week_starts_on": "s"}', '"week_starts_on" must be a day like "sunday", not "s"'],
  ['{"aliases": {"a": " "}}', '"aliases.a" must be a name, not " "'],
  ['{"aliases": ["a"]}', '"aliases" must be an object like {"old-name": "name"}, not ["a"]'],
  ['{"exclude": ["a", 1]}', '"exclude" must be a list of names or paths, not ["a",1]'],
  ['{"store_words": "no"}', '"store_words" must be true or false, not "no"'],
  [
    '{"exlude": []}',
    '"exlude" is not a setting. Did you mean "exclude"? Take it out with `nem config exlude --unset`.',
  ],
  ["[]", "it is not a JSON object"],
  ['{\n"tz" 1}', "it is not valid JSON (ColonExpected on line 2)"],
])("%s is refused", async (json, message) => {
  await expect(configOf(json)).rejects.toThrow(`config.json: ${message}`);
});

test.each([3000, 5000, 100_000])("a config nested %i deep is refused in words", async (depth) => {
  const refusal = configOf(`{"exclude": ${"[".repeat(depth)}${"]".repeat(depth)}}`);
  await expect(refusal).rejects.toBeInstanceOf(Failure);
  await expect(refusal).rejects.toThrow(/nested too deeply|must be a list of names/);
});

test("a duration that may have a grouped thousand is refused", async () => {
  const nem = machine();
  nem.write("nem/config.json", '{"work_cap": "1.200s"}');
  expect(await nem.run("stats")).toMatchObject({ status: 1, stderr: expect.stringContaining('not "1.200s"') });
});

test("with `only`, a wrong value of another setting is not looked at, and an unknown key still is", () => {
  const nem = machine();
  const salvage = () => salvageConfig(nem.path("nem"), nem.home, ["exclude", "store_words"]);
  nem.write("nem/config.json", '{"tz": "Mars", "round": "5m", "clients": {"A": "a", "B": "a"}, "exclude": ["a"]}');
  expect(salvage()).toEqual({ config: { ...DEFAULT_CONFIG, exclude: ["a"] }, mistake: undefined });
  nem.write("nem/config.json", '{"exlude": ["a"]}');
  expect(salvage()).toMatchObject({ config: { storeWords: false }, mistake: expect.any(Failure) });
});
