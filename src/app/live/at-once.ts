/** The agent waits for a hook. So a hook waits for nobody for long, and leaves heavy work to a process of its own. */

import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { withDefaults } from "../../core/span.js";
import { OverAllowance, withAllowance } from "../../platform/allowance.js";
import { startInBackground } from "../../platform/background.js";
import { refreshDerived } from "../../store/derive.js";
import { isBusy, openDb, storePath } from "../../store/open.js";
import type { Config } from "../config.js";
import { followConfig } from "../follow-config.js";
import type { Host } from "../host.js";
import type { Store } from "../store.js";

export type ChatQuery = {
  readonly chat: string;
  readonly transcript: string | undefined;
  /** The other chats must be up to date in the store too. */
  readonly withOthers?: true;
};

const PATIENCE_MS = 200;
const ALLOWANCE_MS = 200;
/** A process that was killed leaves its mark behind. After this, the next may start. */
const LONGEST_CATCH_UP_MS = 120_000;

/** Undefined if the work could not be done at once. What was too heavy is then left to `catchUpInBackground`. */
export function withStoreAtOnce<T>(
  host: Host,
  config: Config,
  query: ChatQuery,
  work: (store: Store) => Promise<T>,
): Promise<T | undefined> {
  const { dataFolder } = host;
  const open = async (): Promise<T> => {
    const path = storePath(dataFolder);
    const db = await openDb(path, PATIENCE_MS);
    const store = { db, config, dataFolder, path, close: () => db.destroy() };
    try {
      await refreshDerived(db, withDefaults(config.caps));
      await ifAtOnce(() => followConfig(store));
      return await work(store);
    } finally {
      await store.close();
    }
  };
  return withAllowance(
    ALLOWANCE_MS,
    () => ifAtOnce(open),
    () => startCatchUp(host, query),
  );
}

/** Undefined if another process holds the store, or the work is too heavy. */
export async function ifAtOnce<T>(work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (isBusy(error) || error instanceof OverAllowance) return undefined;
    throw error;
  }
}

/** One runs at a time. */
function startCatchUp(host: Host, { chat, transcript = "" }: ChatQuery): void {
  const markedMs = statSync(markOf(host), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Math.abs(Date.now() - markedMs) < LONGEST_CATCH_UP_MS) return;
  writeFileSync(markOf(host), "");
  const program = fileURLToPath(new URL("live.cjs", host.programUrl));
  startInBackground([program, "catch-up", chat, transcript], { ...host.variables, NEM_HOME: host.dataFolder });
}

export function endCatchUp(host: Host): void {
  rmSync(markOf(host), { force: true });
}

function markOf({ dataFolder }: Host): string {
  return join(dataFolder, "catching-up");
}
