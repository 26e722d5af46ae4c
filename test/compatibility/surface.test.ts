/** What programs are written against. A name may be added, with `vitest -u`, and a released one is never taken away. */
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import * as library from "../../src/index.js";
import { COMMANDS } from "../../src/ui/cli/command-list.js";
import { released } from "./released.js";
import { listSurface, surfaceMachine } from "./surface.js";

/** Released names that no manual showed, and that were there only for older programs. */
const WITHDRAWN = ["json stalls .headless_chats", "json report .stalls.headless_chats"];

test("the public surface holds every command and every released name, and changes only on purpose", async () => {
  const names = await listSurface(surfaceMachine(), manifest, library);
  const findMissing = (wanted) => wanted.filter((name) => !names.includes(name) && !WITHDRAWN.includes(name));

  expect(findMissing(Object.keys(COMMANDS).map((command) => `command ${command}`)), "Not in the help").toEqual([]);
  expect(findMissing(released("surface.txt").trim().split("\n")), "nem 0.1 offered these").toEqual([]);
  expect(findMissing(released("0.2/surface.txt").trim().split("\n")), "nem 0.2 offered these").toEqual([]);
  await expect(`${names.join("\n")}\n`).toMatchFileSnapshot("surface.txt");
});
