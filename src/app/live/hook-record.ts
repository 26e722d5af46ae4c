import { mkdirSync } from "node:fs";
import { chatRecordPath, recordsFolder, writeRecord } from "../eta/record.js";
import type { Host } from "../host.js";
import { type LiveStatus, statusAsRecord } from "./chat-progress.js";

/** Writes a chat's status to its ETA record, unless that file holds the written record which the status rests on. */
export function keepRecord(host: Host, chat: string, status: LiveStatus): void {
  const path = chatRecordPath(host.dataFolder, chat);
  const record = statusAsRecord(status, host.now());
  if (!record || status.written?.file === path) return;
  mkdirSync(recordsFolder(host.dataFolder), { recursive: true, mode: 0o700 });
  writeRecord(path, { ...record, by: "hook" });
}
