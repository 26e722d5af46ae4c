import { mkdirSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";
import { machine } from "./machine.js";

/** Writes what a scripted builder gives, or writes it again, as if `atMs` were the time. */
export function saveAll(home, files, { below = ".", atMs } = {}) {
  for (const { path: relative, lines, document, tables } of files) {
    const path = `${below}/${relative}`;
    if (tables) saveTables(home.path(path), tables);
    else if (lines)
      home.write(path, lines.map((line) => `${typeof line === "string" ? line : JSON.stringify(line)}\n`).join(""));
    else home.write(path, typeof document === "string" ? document : JSON.stringify(document, null, 2));
    if (atMs) utimesSync(home.path(path), atMs / 1000, atMs / 1000);
  }
  return home;
}

export const machineWith = (files) => saveAll(machine(), files);

/** All the bytes in nem's data folder. */
export function storedBytes(home) {
  const files = readdirSync(home.path("nem"), { recursive: true, withFileTypes: true }).filter((one) => one.isFile());
  return files.map(({ parentPath, name }) => readFileSync(`${parentPath}/${name}`, "latin1")).join();
}

function saveTables(path, tables) {
  mkdirSync(dirname(path), { recursive: true });
  const database = new Database(path);
  database.exec("begin");
  for (const [table, rows] of Object.entries(tables)) {
    const columns = [...new Set(rows.flatMap(Object.keys))];
    database.exec(`drop table if exists ${table}; create table ${table} (${columns})`);
    const insert = database.prepare(`insert into ${table} values (${columns.map(() => "?")})`);
    for (const row of rows) insert.run(columns.map((column) => row[column] ?? null));
  }
  database.exec("commit").close();
}
