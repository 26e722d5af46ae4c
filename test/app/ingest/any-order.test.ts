import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { DEFAULT_CONFIG } from "../../../src/app/config/settings.js";
import { importFiles } from "../../../src/app/ingest/import-files.js";
import { namedPlace } from "../../../src/app/ingest/places.js";
import { openStore } from "../../../src/app/store.js";
import { IN_MEMORY } from "../../../src/store/open.js";
import { second } from "../../support/board.js";
import { claude, codex, machine } from "../../support/machine.js";

const STEPS = {
  turn: (chat) => chat.turn(20, 9),
  tool: (chat) => chat.prompt(5).tool(7, "Bash", { command: "npm test" }).reply(1),
  question: (chat) => chat.prompt(5).call(1, "AskUserQuestion").result(30).reply(2),
  interrupt: (chat) => chat.prompt(5).call(1, "Edit").interrupt(4),
  error: (chat) => chat.prompt(5).apiError(2),
  night: (chat) => chat.prompt(5).tool(40_000, "Edit").reply(1),
  delegate(chat, files) {
    const agent = `a${files.length}`;
    chat.prompt(5).launchSubagent(1, agent).reply(1);
    files.push(claude(chat.id, { agent, start: chat.atMs }).prompt(0).tool(50, "Read").reply(1));
    chat.notification(55, agent).reply(3);
  },
  fork: (chat, files) => files.push(chat.fork(`fork-${files.length}`).turn(3, 11)),
  // A compaction writes the last records again, with the branch of the moment.
  compact: (chat) => chat.records.push(...chat.records.slice(-4).map((record) => ({ ...record, gitBranch: "other" }))),
  codex(chat, files) {
    const parent = codex(`thread-${files.length}`, { start: chat.atMs })
      .prompt(1)
      .call(1, "spawn_agent")
      .result(1)
      .reply(1);
    const source = { subagent: { thread_spawn: { parent_thread_id: parent.id } } };
    files.push(
      parent,
      codex(`child-${files.length}`, { start: parent.atMs - 1000, header: { source } })
        .prompt(0)
        .reply(40),
    );
  },
};

function filesOf(steps) {
  const chat = claude("chat", { start: second(0) }).turn(0, 5);
  const files = [chat];
  for (const step of steps) STEPS[step](chat, files);
  return files.map(({ path, text }) => ({ path, bytes: Buffer.from(text) }));
}

/** Writes each file up to its cut, in the order of the cuts, and imports that file alone each time. */
async function storedAfter(files, cuts) {
  const home = machine();
  const db = (await openStore({}, DEFAULT_CONFIG, { path: IN_MEMORY })).db;
  const written = new Map();
  for (const [index, share] of cuts) {
    const { path, bytes } = files[index % files.length];
    const from = written.get(path) ?? 0;
    written.set(path, Math.max(from, Math.ceil(bytes.length * share)));
    mkdirSync(dirname(home.path(path)), { recursive: true });
    appendFileSync(home.path(path), bytes.subarray(from, written.get(path)));
    await importFiles({ db, config: DEFAULT_CONFIG }, [namedPlace(home.path(path))]);
  }
  const turns = await db.selectFrom("turns").selectAll().orderBy("chat").orderBy("started_at_ms").execute();
  const chats = await db.selectFrom("chats").selectAll().orderBy("id").execute();
  await db.destroy();
  return { turns, chats };
}

test("any split of transcripts into pieces, in any order of files, gives the same turns with the same fields", async () => {
  const steps = fc.array(fc.constantFrom(...Object.keys(STEPS)), { minLength: 3, maxLength: 7 });
  const cuts = fc.array(
    fc.tuple(
      fc.nat(20),
      fc.integer({ min: 1, max: 1000 }).map((part) => part / 1000),
    ),
    { maxLength: 10 },
  );
  await fc.assert(
    fc.asyncProperty(steps, cuts, fc.gen(), async (chosen, pieces, generate) => {
      const files = filesOf(chosen);
      const ends = files.map((_, index) => [index, 1]);
      const whole = await storedAfter(files, ends);
      expect(whole.turns.length).toBeGreaterThan(0);
      const shuffled = generate(fc.shuffledSubarray, ends, { minLength: ends.length });
      expect(await storedAfter(files, [...pieces, ...shuffled])).toEqual(whole);
    }),
    { numRuns: 40 },
  );
});
