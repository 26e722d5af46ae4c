import { mkdirSync } from "node:fs";
import { STATES, type State } from "../../core/status/state.js";
import { iso } from "../../core/units.js";
import { chatRecordPath, readHookRecord, readRecord, recordsFolder, VERSION, writeRecord } from "../eta/record.js";
import { etaStatus } from "../eta/show.js";
import type { Host } from "../host.js";
import type { CurrentChat } from "./current-chat.js";

/** Keeps a chat's ETA record current. `implied` is its state where `now` gives none. */
export function keepRecord(host: Host, chat: string, now: CurrentChat["now"], implied?: State): void {
  const state = STATES.find((known) => known === now?.state) ?? implied;
  if (!state) return;
  const [path, nowMs] = [chatRecordPath(host.dataFolder, chat), host.now()];
  const byHook = readHookRecord(path);
  const read = byHook ? undefined : readRecord(path);
  const declared = read && "state" in read ? read : undefined;
  const old = byHook ?? declared;
  const isOfThisTurn =
    old && Date.parse(old.written_at) >= (now?.running?.context.startedAtMs ?? now?.sinceMs ?? Infinity);
  // A window that the agent wrote for this turn stands until it runs out.
  if (
    isOfThisTurn &&
    declared?.state === state &&
    declared.window?.basis !== "guess" &&
    etaStatus(declared, nowMs).max_s !== null
  )
    return;
  const phase = now?.phase ?? (isOfThisTurn ? old.phase : null);
  mkdirSync(recordsFolder(host.dataFolder), { recursive: true, mode: 0o700 });
  writeRecord(path, { version: VERSION, state, phase, written_at: iso(nowMs), window: now?.window, by: "hook" });
}
