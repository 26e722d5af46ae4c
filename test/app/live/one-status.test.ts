import { expect, test } from "vitest";
import { second, yesterday } from "../../support/board.js";
import { claude, machine } from "../../support/machine.js";

/** Whether each command takes a chat that has been silent in a call for this long to be running. */
async function opinions(minutes, options) {
  const chat = claude("silent", options).prompt(0).call(5, "Bash");
  const nem = machine(yesterday(), chat).at(second(minutes * 60));
  const input = JSON.stringify({ session_id: chat.id, transcript_path: nem.path(chat.path) });
  const eta = await nem.json("eta write --chat silent --file eta.json --state working --phase review --from-history");
  nem.write("eta.json", "");
  return {
    eta: eta.cited.scope === "forecast",
    board: (await nem.json("watch --once")).chats.some(({ state }) => state === "working"),
    estimate: (await nem.json("estimate silent")).about === "running-turn",
    statusline: (await nem.text("statusline", { input })).startsWith("working"),
    ...(options.headless && { stalls: (await nem.json("stalls")).stalls.length === 0 }),
  };
}

test.each([
  [110, {}, true],
  [130, {}, false],
  [25, { headless: true }, true],
  [35, { headless: true }, false],
])("after %i silent minutes, %j, every command says that running is %s", async (minutes, options, isRunning) => {
  const said = await opinions(minutes, options);
  expect(said).toEqual(Object.fromEntries(Object.keys(said).map((command) => [command, isRunning])));
});

test("the status line says that it cannot tell", async () => {
  const chat = claude().prompt(0).call(0, "Bash");
  const nem = machine(chat).at(second(3 * 3600));
  const input = JSON.stringify({ session_id: chat.id, transcript_path: nem.path(chat.path) });
  expect(await nem.text("statusline", { input })).toBe("silent for 3h, may have stopped\n");
});
