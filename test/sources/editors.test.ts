import { expect, test } from "vitest";
import { BUILDERS } from "../../fixtures/builders/scripted/index.js";
import { STEPS } from "../../fixtures/builders/scripted/script.js";
import { machine } from "../support/machine.js";
import { machineWith, saveAll } from "../support/saved-files.js";

test.each([
  ["settings.json", "roo-cline"],
  ["profiles/1a/settings.json", "zoo-code"],
])("tasks are found where %s sets %s.customStoragePath", async (settings, extension) => {
  const files = BUILDERS.roo[0](STEPS.slice(0, 4)).map((file) => ({
    ...file,
    path: file.path.replace(/.*(?=\/tasks\/)/, "elsewhere"),
  }));
  const home = machineWith(files);
  const entry = `"${extension}.customStoragePath": ${JSON.stringify(home.path("elsewhere"))},`;
  home.write(`.config/Code/User/${settings}`, `{\n  // A larger disk\n  ${entry}\n}`);
  expect(await home.csv("chats")).toMatchObject([{ source: "roo", turns: "1" }]);
});

test("a folder that Cursor spells /c:/… is excluded as C:\\… is, in a hook and in its database", async () => {
  const home = machine();
  home.write("nem/config.json", JSON.stringify({ exclude: ["C:\\work\\private"] }));
  for (const [chat, root] of [
    ["shown", "/c:/work/api"],
    ["hidden", "/c:/work/private/diary"],
  ]) {
    const payload = { conversation_id: chat, hook_event_name: "beforeSubmitPrompt", workspace_roots: [root] };
    await home.text("hook", { input: JSON.stringify(payload) });
  }
  const files = JSON.stringify(BUILDERS.cursor[0](STEPS)).replaceAll(
    /workspaceUris[^\]]*\]/g,
    String.raw`workspaceProjectDir\":\"/c:/work/private\"`,
  );
  saveAll(home, JSON.parse(files));
  expect(await home.csv("turns")).toEqual([]);
  expect((await home.json("watch --once")).chats).toMatchObject([{ chat: "shown", project: "api" }]);
});
