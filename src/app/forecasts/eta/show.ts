import { existsSync } from "node:fs";
import { formatTurn } from "../../../core/time/durations.js";
import { explainError } from "../../../platform/errors.js";
import { storePath } from "../../../store/open.js";
import { countDownRecord, type EtaStatus, readRecord } from "../../eta-record.js";
import type { Host } from "../../host.js";
import { type LiveStatus, toEtaRecord } from "../../live/chat-status.js";
import { findLiveStatus, listLatestWrites } from "../../live/live-chats.js";
import { withCurrentScope } from "../../live/on-demand.js";
import type { Scope } from "../../scope/scope.js";
import { defineUseCase } from "../../use-case.js";
import { type ChosenRecord, chooseRecord, RECORD_OPTIONS } from "./choose-record.js";

export const showEta = defineUseCase({
  name: "show",
  summary: "Print the record, less the time that has passed",
  options: RECORD_OPTIONS,
  async run(host, values): Promise<EtaStatus> {
    const task = chooseRecord(host, values);
    const recorded = countDownRecord(readRecord(task.path), host.now());
    const isMissing = !existsSync(task.path);
    // A damaged record, and a file that was asked for by name and is not there, are for the user to hear of.
    if (recorded.state === "unknown" && (task.isNamed || !isMissing)) return recorded;
    const live = await readLiveStatus(host, task);
    if (!live) return recorded;
    const isOnBoard = live.isCurrent && live.state !== "ended";
    const hasFreshRecord = !isMissing && recorded.state !== "stale";
    return isOnBoard || hasFreshRecord ? describeStatus(live, host.now()) : recorded;
  },
});

/** The status of the record's chat. Null if it has none, or if the store cannot be read, which the user is told. */
async function readLiveStatus(host: Host, task: ChosenRecord): Promise<LiveStatus | null> {
  const mayHaveChat = task.isNamed || task.chat !== undefined;
  if (!mayHaveChat || !existsSync(storePath(host.dataFolder))) return null;
  let problem = "another program is keeping the store locked";
  try {
    const status = await withCurrentScope(host, {}, (scope) => findTaskStatus(scope, task));
    if (status !== undefined) return status;
  } catch (error) {
    // The record can be shown without the config and the store.
    problem = explainError(error);
  }
  host.warn(`this is the record alone, and its chat may have moved on: ${problem}`);
  return null;
}

async function findTaskStatus(scope: Scope, task: ChosenRecord): Promise<LiveStatus | null> {
  // A named file belongs to the chat that wrote it, whoever asks.
  const chat = task.isNamed
    ? (await listLatestWrites(scope.store, scope.nowMs)).find(({ file }) => file === task.path)?.chat
    : task.chat;
  return chat ? findLiveStatus(scope, chat) : null;
}

/** Why a chat has stopped, where "ready for review" alone would pass for success. The record itself tells of a mishap. */
const ENDINGS: Readonly<Record<string, string>> = {
  interrupted: "it was interrupted",
  ended: "the chat has ended",
};

function describeStatus(live: LiveStatus, nowMs: number): EtaStatus {
  const record = toEtaRecord(live, nowMs);
  if (!record)
    return countDownRecord({ cause: `silent for ${formatTurn(nowMs - live.lastMs)}, may have stopped` }, nowMs);
  const status = countDownRecord(record, nowMs);
  const ending = ENDINGS[live.reason ?? live.state];
  return { ...status, reason: live.reason, text: ending ? `${status.text} | ${ending}` : status.text };
}
