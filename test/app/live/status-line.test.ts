import { describe, expect, test } from "vitest";
import { second, yesterday } from "../../support/board.js";
import { claude, machine } from "../../support/machine.js";

describe("the status line", () => {
  const inputFor = (home, chat) => JSON.stringify({ session_id: chat.id, transcript_path: home.path(chat.path) });

  test("gives the state, the time, the window, and who else is waiting", async () => {
    const chat = claude().prompt(0).call(5, "Read");
    const other = claude("other", { cwd: "/code/web" }).prompt(0).call(2, "AskUserQuestion");
    const home = machine(yesterday(), chat, other).at(second(20));
    await home.text("import");
    expect(await home.text("statusline", { input: inputFor(home, chat) })).toMatch(
      /^working 20s · \w+-\w+ left · web needs input\n$/,
    );
  });

  test("reads no history but its own chat's", async () => {
    const chat = claude().prompt(0);
    const home = machine(yesterday(), chat).at(second(20));
    expect(await home.text("statusline", { input: inputFor(home, chat) })).toBe("working 20s\n");
    expect((await home.total("--no-sync")).turns).toBe(0);
  });
});
