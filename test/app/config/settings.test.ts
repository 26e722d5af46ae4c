import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { mapInOrder } from "../../support/in-order.js";
import { claude, machine } from "../../support/machine.js";

describe("the config", () => {
  function configured(settings) {
    const home = machine(
      claude("a").title("secret title").turn(0, 10).turn(600, 10),
      claude("b", { cwd: "/code/web" }).turn(0, 5),
    );
    home.write("nem/config.json", typeof settings === "string" ? settings : JSON.stringify(settings));
    return home;
  }

  test("sets the caps, the zone, the week and aliases, and a flag outranks it", async () => {
    const home = configured(
      '\ufeff{\r\n// mine\r\n"wait-cap": "1m", "timeZone": "Pacific/Pago_Pago", "week_starts_on": "Sun", "aliases": {"web": "api"},}',
    );
    expect((await home.json("stats")).groups).toMatchObject([{ key: "api", active_s: 85 }]);
    expect(
      await mapInOrder(["day", "week"], async (by) => (await home.json(`stats --by ${by}`)).groups[0].key),
    ).toEqual(["2026-03-08", "2026-03-08"]);
    expect((await home.total("--wait-cap 2m")).active_s).toBe(145);
  });

  test("an excluded project is not stored, and is read once it is no longer excluded", async () => {
    const home = configured({ exclude: ["web"] });
    expect((await home.total()).chats).toBe(1);
    expect(readFileSync(home.store).includes("code-web")).toBe(false);
    home.write("nem/config.json", "");
    expect((await home.total()).chats).toBe(2);
  });

  test("titles and word features can be kept out of the store", async () => {
    const holds = async (settings) => {
      const home = configured(settings);
      await home.text("import");
      return ["secret title", '"words"'].map((text) => readFileSync(home.store).includes(text));
    };
    expect([await holds({}), await holds({ store_titles: false, store_words: false })]).toEqual([
      [true, true],
      [false, false],
    ]);
  });

  test.each([
    [{ wait_cap: 5 }, '"wait_cap" must be a duration'],
    [{ tz: "Mars" }, '"tz" must be a time zone'],
    [{ exclude: "web" }, '"exclude" must be a list'],
    [{ exlude: [] }, '"exlude" is not a setting'],
    ["{\n  tz: 1}", "line 2"],
  ])("%j is refused, by its key", async (settings, message) => {
    expect(await configured(settings).run("stats")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(message),
    });
  });
});
