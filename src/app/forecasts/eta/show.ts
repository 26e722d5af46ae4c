/** `nem eta show`: a chat's live status if nem knows it, and otherwise its ETA record, counted down to now. */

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
    const chosen = chooseRecord(host, values);
    const recorded = countDownRecord(readRecord(chosen.path), host.now());
    const isMissing = !existsSync(chosen.path);
    // A damaged record is always reported, and so is a missing file that `--file` named. No live status hides either.
    if (recorded.state === "unknown" && (chosen.isNamed || !isMissing)) return recorded;
    const live = await readLiveStatus(host, chosen);
    if (!live) return recorded;
    const isOnBoard = live.isCurrent && live.state !== "ended";
    const hasFreshRecord = !isMissing && recorded.state !== "stale";
    return isOnBoard || hasFreshRecord ? describeStatus(live, host.now()) : recorded;
  },
});

/** The status of the record's chat. Null if the record has no chat, or, with a warning, if the store cannot be read. */
async function readLiveStatus(host: Host, chosen: ChosenRecord): Promise<LiveStatus | null> {
  const mayHaveChat = chosen.isNamed || chosen.chat !== undefined;
  if (!mayHaveChat || !existsSync(storePath(host.dataFolder))) return null;
  let problem = "another program is keeping the store locked";
  try {
    const status = await withCurrentScope(host, {}, (scope) => findRecordChatStatus(scope, chosen));
    if (status !== undefined) return status;
  } catch (error) {
    // The record can be shown without the config and the store.
    problem = explainError(error);
  }
  host.warn(`this is the record alone, and its chat may have moved on: ${problem}`);
  return null;
}

async function findRecordChatStatus(scope: Scope, chosen: ChosenRecord): Promise<LiveStatus | null> {
  // With `--file`, the chat is the one that last wrote that file, whichever chat is asking.
  const chat = chosen.isNamed
    ? (await listLatestWrites(scope.store, scope.nowMs)).find(({ file }) => file === chosen.path)?.chat
    : chosen.chat;
  return chat ? findLiveStatus(scope, chat) : null;
}

/**
 * Notes to add for a chat that has stopped, where "ready for review" alone would look like success. A crash, an error
 * or a limit needs no note, since the record's own text mentions it.
 */
const ENDING_NOTES: Readonly<Record<string, string>> = {
  interrupted: "it was interrupted",
  ended: "the chat has ended",
};

function describeStatus(live: LiveStatus, nowMs: number): EtaStatus {
  const record = toEtaRecord(live, nowMs);
  if (!record)
    return countDownRecord({ cause: `silent for ${formatTurn(nowMs - live.lastMs)}, may have stopped` }, nowMs);
  const status = countDownRecord(record, nowMs);
  const ending = ENDING_NOTES[live.reason ?? live.state];
  return { ...status, reason: live.reason, text: ending ? `${status.text} | ${ending}` : status.text };
}
