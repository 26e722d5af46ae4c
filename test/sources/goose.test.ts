import { expect, test } from "vitest";
import { BUILDERS } from "../../fixtures/builders/scripted/index.js";
import { STEPS } from "../../fixtures/builders/scripted/script.js";
import { machineWith, saveAll } from "../support/saved-files.js";

const [database, sessionFile] = BUILDERS.goose;
const PLAIN = STEPS.slice(0, 4);

/** The database, once Goose has moved the file's chat into it. */
function moved() {
  const [{ path, tables }] = database(PLAIN);
  const id = "20260309_100000";
  const messages = sessionFile(PLAIN)[0]
    .lines.slice(1)
    .map(({ role, created, content }, index) => ({
      id: index,
      session_id: id,
      role,
      created_timestamp: created,
      content_json: JSON.stringify(content),
      timestamp: "2026-03-15 08:00:00",
    }));
  return [{ path, tables: { sessions: [{ ...tables.sessions[0], id }], messages } }];
}

test("a chat that Goose has moved into its database counts once, whenever its file was read", async () => {
  const both = machineWith([...sessionFile(PLAIN), ...moved()]);
  expect(await both.csv("chats")).toMatchObject([{ turns: "1" }]);
  expect((await both.json("doctor")).problems).toEqual([]);

  const upgraded = machineWith(sessionFile(PLAIN));
  await upgraded.text("import");
  expect(await saveAll(upgraded, moved()).turns()).toEqual(["prompt done 20"]);
});

test("a picture with no text opens a turn", async () => {
  const files = sessionFile(PLAIN);
  files[0].lines[1].content = [{ type: "image" }];
  expect(await machineWith(files).turns()).toEqual(["prompt done 20"]);
});
