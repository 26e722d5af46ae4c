/** A turn belongs to the project that it started in. */

import { describe, expect, test } from "vitest";
import { claude, machine } from "../../support/machine.js";
import { repositoryIn } from "../../support/repository.js";

/** One chat, with a turn of 10 minutes at each folder and branch, and 100 s between them. */
function wanderer(...stops) {
  const chat = claude("wanderer", { cwd: stops[0][0] }).title("Page the orders list");
  for (const [index, stop] of stops.entries()) chat.moveTo(...stop).turn(index === 0 ? 0 : 100, 600);
  return chat;
}

const resident = (cwd = "/code/web") => claude("resident", { cwd, start: "2026-03-08T10:00:00Z" }).turn(0, 60);

const times = async (nem, more = "") =>
  Object.fromEntries(
    (await nem.json(`stats ${more}`)).groups.map(({ key, agent_s, human_s }) => [key, [agent_s, human_s]]),
  );

describe("a turn in another project", () => {
  const moving = () =>
    machine(resident(), wanderer(["/code/api", "paging"], ["/code/web", "checkout"], ["/code/api", "paging"]));

  test("is that project's, with the wait before it", async () => {
    const nem = moving();
    expect(await times(nem)).toEqual({ api: [1200, 100], web: [660, 100] });
    expect(await times(nem, "web --by branch")).toEqual({ checkout: [600, 100], main: [60, 0] });
    expect((await nem.csv("turns", "wanderer")).map(({ project }) => project)).toEqual(["api", "web", "api"]);
    expect(await nem.csv("chats", "web")).toMatchObject([{ project: "web" }, { project: "api", active_s: "700" }]);
  });

  test("is billed to its client, whose sheet shows nothing of the first", async () => {
    const nem = moving();
    nem.write("nem/config.json", '{"clients": {"Acme": ["api"], "Birch": ["web"]}}');
    expect((await nem.json("timesheet Birch --since 2026-03-09")).entries).toMatchObject([
      { client: "Birch", project: "web", duration_s: 700, description: "Branch checkout" },
    ]);
    expect(await nem.text("timesheet Acme --by branch --format csv")).not.toContain("checkout");
  });

  test.each([
    "report web --since 2026-03-01 --json",
    "stats web --by chat",
    "timeline web",
    "export web --kind chats",
    "export web --kind trace",
  ])("brings no title of the first project into `%s`", async (command) => {
    const nem = moving();
    expect(await nem.text(command.replace("web", "api"))).toContain("Page the orders list");
    expect(await nem.text(command)).not.toContain("Page the orders list");
  });

  test("is left out once that project is excluded, and comes back with it", async () => {
    const nem = moving();
    await nem.text("import");
    nem.write("nem/config.json", '{"exclude": ["web"]}');
    expect(await times(nem)).toEqual({ api: [1200, 100] });
    expect((await nem.json(["sql", "select turns, active_s, title from nem_chats"])).rows).toEqual([
      { turns: 2, active_s: 1300, title: null },
    ]);
    expect((await nem.json("calibration")).finished_turns).toBe(2);
    nem.write("nem/config.json", "{}");
    expect((await times(nem)).web).toEqual([660, 100]);
  });

  test("gives its commit to that project, with that project's time alone", async () => {
    const nem = machine();
    const web = repositoryIn(nem, "web");
    const sha = web.commit("Add the checkout");
    const chat = wanderer(["/code/api"]).moveTo(web.cwd).prompt(100).call(10, "Bash", { command: "git commit" });
    nem.save(resident(web.cwd), chat.result(5, undefined, `[main ${sha}] Add the checkout`).reply(5));
    expect(await nem.csv("commits")).toMatchObject([{ project: "web", active_s: "115", subject: "Add the checkout" }]);
    expect(await nem.csv("commits", "api")).toEqual([]);
    expect((await nem.total(sha)).active_s).toBe(115);
    expect(await nem.text("timesheet api --format csv")).not.toContain("checkout");
  });
});

test("only a project in which a chat began takes a turn, from whenever that chat is known", async () => {
  const nem = machine(
    resident("/home/me"),
    wanderer(["/home/me/api"], ["/tmp/repro"], ["/home/me/go/yaml"], ["/home/me/web/src"]),
  );
  expect(await times(nem)).toEqual({ api: [2400, 300], me: [60, 0] });
  nem.save(claude("later", { cwd: "/home/me/web", start: "2026-03-10T10:00:00Z" }).turn(0, 60));
  expect(await times(nem)).toEqual({ api: [1800, 200], web: [660, 100], me: [60, 0] });
});
