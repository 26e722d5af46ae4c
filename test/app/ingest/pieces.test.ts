import * as fs from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { linesOf, resultOf, streamOf } from "../../../fixtures/builders/log.js";
import * as other from "../../../fixtures/builders/others.js";
import { DEFAULT_CONFIG } from "../../../src/app/config/settings.js";
import { importFiles } from "../../../src/app/ingest/import-files.js";
import { namedPlace } from "../../../src/app/ingest/places.js";
import { openStore } from "../../../src/app/store.js";
import { IN_MEMORY } from "../../../src/store/open.js";
import { claude, codex, machine } from "../../support/machine.js";

describe("a transcript that changes", () => {
  const run = claude("run", { headless: true })
    .title("naïve 漢")
    .prompt(0, "é")
    .launchSubagent(1, "a")
    .call(1, "AskUserQuestion")
    .result(9)
    .notification(5, "a")
    .reply(1);

  async function storedAfter(path, versions) {
    const db = (await openStore({}, DEFAULT_CONFIG, { path: IN_MEMORY })).db;
    for (const bytes of versions) {
      fs.writeFileSync(path, bytes);
      await importFiles({ db, config: DEFAULT_CONFIG }, [namedPlace(path)]);
    }
    const stored = [
      await db.selectFrom("chats").selectAll().execute(),
      await db.selectFrom("turns").selectAll().execute(),
    ];
    await db.destroy();
    return stored;
  }

  test.each([
    ["Claude Code", run.text],
    ["Codex", codex().prompt(0).call(1, "request_user_input").result(4).reply(1).prompt(9).abort(2).text],
    ["a headless log", linesOf("starting", ...streamOf(run), resultOf("run"))],
    ["pi", linesOf(...other.piRecords())],
    ["Copilot", linesOf(...other.copilotRecords())],
    ["Gemini", linesOf(...other.geminiRecords())],
    ["Antigravity", linesOf(...other.antigravityRecords())],
    ["OpenCode's export", JSON.stringify(other.openCodeExport(), null, 2)],
  ])("%s, read in arbitrary pieces as it grows, gives what it gives whole", async (_, text) => {
    const path = machine().path("file.jsonl");
    const bytes = Buffer.from(text);
    const whole = await storedAfter(path, [bytes]);
    expect(whole[1].length).toBeGreaterThan(0);
    await fc.assert(
      fc.asyncProperty(fc.array(fc.nat(bytes.length), { maxLength: 6 }), async (cuts) => {
        const pieces = [...cuts.sort((a, b) => a - b), bytes.length].map((cut) => bytes.subarray(0, cut));
        expect(await storedAfter(path, pieces)).toEqual(whole);
      }),
      { numRuns: 25 },
    );
  });

  test("is read again from its start if its cursor has the state in an earlier build's form", async () => {
    const path = machine().path("file.jsonl");
    const chat = codex().prompt(0).reply(3).prompt(9).call(1, "request_user_input");
    const firstPart = chat.text;
    const wholeText = chat.result(4).reply(1).text;
    const db = (await openStore({}, DEFAULT_CONFIG, { path: IN_MEMORY })).db;
    fs.writeFileSync(path, firstPart);
    await importFiles({ db, config: DEFAULT_CONFIG }, [namedPlace(path)]);

    const saved = await db.selectFrom("files").select("cursor").executeTakeFirstOrThrow();
    const { states, ...position } = JSON.parse(saved.cursor);
    const cursor = JSON.stringify({ ...position, memory: { chat: states.codex.chat } });
    await db.updateTable("files").set({ cursor }).execute();
    fs.writeFileSync(path, wholeText);
    await importFiles({ db, config: DEFAULT_CONFIG }, [namedPlace(path)]);
    const turns = await db.selectFrom("turns").selectAll().execute();
    await db.destroy();

    const [, wholeTurns] = await storedAfter(path, [wholeText]);
    expect(turns).toHaveLength(3);
    expect(turns).toEqual(wholeTurns);
  });
});
