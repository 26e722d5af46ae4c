/** Kills the built program at an exact point, and reports where that was. A kill after a delay may miss every write. */
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect } from "vitest";

/** Each statement that gives no rows, in the order in which an undisturbed command runs them. */
export async function listStatements(home, command) {
  const { status, stderr, statements } = await spawnWatched(home, command, "false");
  expect(status, stderr).toBe(0);
  return statements;
}

/** Returns the statement after which the kill landed. */
export async function killAfterStatement(home, command, count) {
  const { signal, statements } = await spawnWatched(home, command, `statements.length === ${count}`);
  expect(signal).toBe("SIGKILL");
  return statements.at(-1);
}

/** Kills at the first statement from this count on that has changed rows inside a transaction that is still open. */
export async function killInsideWrite(home, command, count) {
  const condition = `statements.length >= ${count} && isUncommittedWrite && result.changes > 0`;
  const { signal, statements } = await spawnWatched(home, command, condition);
  expect(signal, "The command ended before a write could be cut short").toBe("SIGKILL");
  expect(statements.at(-1).isUncommittedWrite).toBe(true);
}

/** `killCondition` is JavaScript, which is tried in the program after each statement. */
async function spawnWatched(home, command, killCondition) {
  const log = home.write("statements.json", "[]");
  const preload = home.write(
    "watch-statements.cjs",
    `const driver = ${JSON.stringify(resolve("node_modules/better-sqlite3"))};
    const Database = require(driver + (process.versions.napi >= 10 ? "-13" : ""));
    const Statement = Object.getPrototypeOf(new Database().prepare("select 1"));
    const { run } = Statement;
    const statements = [];
    const save = () => require("node:fs").writeFileSync(${JSON.stringify(log)}, JSON.stringify(statements));
    Statement.run = function (...values) {
      const wasInTransaction = this.database.inTransaction;
      const result = run.apply(this, values);
      const isUncommittedWrite = wasInTransaction && this.database.inTransaction && !this.readonly;
      statements.push({ source: this.source.slice(0, 80), isUncommittedWrite });
      if (${killCondition}) {
        save();
        process.kill(process.pid, "SIGKILL");
      }
      return result;
    };
    if (require("node:worker_threads").isMainThread) process.on("exit", save);`,
  );
  const ending = await home.spawn(command, { NODE_OPTIONS: `--require ${preload}` });
  return { ...ending, statements: JSON.parse(readFileSync(log, "utf8")) };
}
