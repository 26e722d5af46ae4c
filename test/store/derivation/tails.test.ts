import Database from "better-sqlite3";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { hook } from "../../support/board.js";
import { imported } from "../../support/histories.js";
import { claude, codex, machine } from "../../support/machine.js";

const TURNS = 560;
const DERIVED = ["turns", "intervals", "commits", "chats", "openers"];

function longChat(id = "chat-1") {
  const chat = claude(id);
  for (let turn = 0; turn < TURNS; turn++)
    chat
      .prompt(turn % 100 ? 30 : 4000)
      .tool(5, "Read")
      .reply(5);
  return chat;
}

function open(nem) {
  const store = new Database(nem.store);
  onTestFinished(() => store.close());
  return store;
}

/** A machine on which the chat has grown once since it was first read, and so has a tail. */
async function withTail(chat) {
  const nem = await imported(chat);
  await nem.save(chat.turn(30, 7)).text("import");
  expect(open(nem).prepare("select chat from heads").pluck().all()).toEqual([chat.id]);
  return nem;
}

/** What was derived step by step is what deriving it all anew gives. */
async function expectSameAsRebuilt(nem) {
  const store = open(nem);
  const rows = () => DERIVED.map((table) => store.prepare(`select * from ${table} order by 1, 2`).all());
  const stepwise = rows();
  const board = await nem.json("watch --once");
  store.exec("delete from meta where name = 'derivation'");
  await nem.text("import");
  expect(stepwise).toEqual(rows());
  expect(board).toEqual(await nem.json("watch --once"));
}

test("an append to a long chat reads and writes only its last turns", async () => {
  const chat = longChat();
  const nem = await withTail(chat);
  const store = open(nem);
  store.exec(`
    update segments set events = x'ffff0000' where ordinal = 0;
    create table written (ordinal);
    create trigger spy after insert on turns begin insert into written values (new.ordinal); end`);
  expect((await nem.save(chat.turn(30, 7)).json("stats")).total.turns).toBe(TURNS + 2);
  const written = store.prepare("select ordinal from written").pluck().all();
  expect([written[0] > TURNS - 30, written.at(-1)]).toEqual([true, TURNS + 1]);
  const input = JSON.stringify({ session_id: chat.id, transcript_path: nem.path(chat.path) });
  expect(await nem.at(chat.atMs + 4000).text("statusline", { input })).toBe("ready 4s\n");
});

const STEPS = {
  prompt: (chat) => chat.prompt(40),
  "prompt after a break": (chat) => chat.prompt(5000),
  tool: (chat) => chat.tool(9, "Bash", { command: "npm test" }),
  commit: (chat) => chat.call(1, "Bash", { command: "git commit -m x" }).result(1, undefined, "[main 1a2b3c4] x"),
  reply: (chat) => chat.reply(3),
  guess: (chat) => chat.reply(3, "ETA ~4m"),
  interrupt: (chat) => chat.interrupt(2),
  "a typed shell command": (chat) => chat.typedShell(20, 5),
  "a kill and a resume": (chat) => chat.call(1, "Bash").resumeInCall(600),
  "an old record again": (chat) => chat.records.push(chat.records[8], chat.records[9]),
  "an old record with a new stamp": (chat) =>
    chat.records.push({ ...chat.records[9], timestamp: new Date(chat.atMs + 1) }),
  "a reply from long ago": (chat) => chat.reply(-9000).reply(9001),
  hook: (chat, nem) => hook(nem, chat, (chat.atMs - Date.parse("2026-03-09T10:00:00Z")) / 1000, "PermissionRequest"),
};

test("whatever is appended, the rows are those of the whole chat", async () => {
  const chat = longChat();
  const nem = await withTail(chat);
  for (const names of fc.sample(fc.array(fc.constantFrom(...Object.keys(STEPS)), { minLength: 2, maxLength: 5 }), 14)) {
    await nem.save(chat.turn(30, 7)).text("import");
    for (const name of names) {
      await STEPS[name](chat, nem);
      await nem
        .save(chat)
        .at(chat.atMs + 1000)
        .text("import");
    }
    await expectSameAsRebuilt(nem);
  }
}, 60_000);

test("a goal that goes on in a long chat gives the rows of the whole chat", async () => {
  const chat = codex();
  for (let turn = 0; turn < TURNS; turn++) chat.typeGoal(30).pursueGoal(0).reply(5).pursueGoal(0).reply(5);
  const nem = await imported(chat);
  await nem.save(chat.typeGoal(30).pursueGoal(0).reply(5)).text("import");
  expect(open(nem).prepare("select chat from heads").pluck().all()).toEqual([chat.id]);
  for (const step of [() => chat.pursueGoal(0), () => chat.reply(9), () => chat.pursueGoal(0).reply(6)]) {
    await nem.save(step()).at(chat.atMs).text("import");
    await expectSameAsRebuilt(nem);
  }
  expect((await nem.turns()).at(-1)).toBe("prompt done 20");
}, 60_000);

test("a late subagent changes the rows of an early turn", async () => {
  const chat = longChat();
  const subagent = claude("chat-1", { agent: "a" }).prompt(4002).reply(2);
  const nem = await withTail(chat);
  expect((await nem.save(subagent).total()).messages).toBe(TURNS * 4 + 4);
  expect(await nem.json("stats")).toEqual(await machine(chat, subagent).json("stats"));
});

test("a chat that outgrows its fork gives up the history that they share", async () => {
  const chat = longChat();
  const nem = await withTail(chat);
  const fork = claude("fork", { start: chat.atMs }).turn(60, 5);
  fork.records.unshift(...chat.records.map((record) => ({ ...record, sessionId: "fork" })));
  await nem.save(fork).text("import");
  for (const waitS of [10, 100, 10]) {
    await nem.save(chat.turn(waitS, 7)).text("import");
    await expectSameAsRebuilt(nem);
  }
});

test("a turn that names no branch gets that of its own repository, also from before the tail", async () => {
  const chat = claude("chat-1").turn(0, 5).moveTo("/code/web", "checkout").turn(30, 5).moveTo("/code/api", "paging");
  for (let turn = 0; turn < TURNS; turn++) chat.prompt(30).tool(5, "Read").reply(5);
  const nem = await withTail(chat);
  await nem.save(chat.moveTo("/code/web", "").turn(30, 7)).text("import");
  expect((await nem.csv("turns")).at(-1).branch).toBe("checkout");
  await expectSameAsRebuilt(nem);
});
