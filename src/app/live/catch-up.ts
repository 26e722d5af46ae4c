import { derive } from "../../store/derive.js";
import { writing } from "../../store/statements.js";
import { loadTail } from "../../store/tails.js";
import { chatRecordPath, isKeptByHook } from "../eta/record.js";
import { forecasterAt } from "../forecasting/forecaster.js";
import type { Host } from "../host.js";
import { withStore } from "../store.js";
import { type ChatQuery, endCatchUp } from "./at-once.js";
import { currentChat, storeNews } from "./current-chat.js";
import { logFailure } from "./failure-log.js";
import { keepRecord } from "./hook-record.js";

/** Does the work that a hook or the status line found too heavy, so that the next finds it done. */
export async function catchUpInBackground(host: Host, query: ChatQuery): Promise<void> {
  try {
    await withStore(host, async (store) => {
      const { db } = store;
      await storeNews(store, query, host.now());
      if (!(await loadTail(db, query.chat, []))) await writing(db, () => derive(db, [query.chat]));
      await forecasterAt(db, host.now());
      // The chat has gone on meanwhile. This last look is quick, so it seldom crosses a later hook's.
      const { now } = await currentChat(store, host, query);
      if (now?.forecast && isKeptByHook(chatRecordPath(host.dataFolder, query.chat))) keepRecord(host, query.chat, now);
    });
    endCatchUp(host);
  } catch (error) {
    logFailure(host.dataFolder, "hook", error);
  }
}
