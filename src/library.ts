import { homedir } from "node:os";
import { dataFolderOf } from "./data-folder.js";
import { loadChats } from "./store/chat.js";
import { refreshDerived } from "./store/derive.js";
import { openDb, storePath } from "./store/open.js";
import type { Db } from "./store/schema.js";
import { type Caps, compute, EMPTY_SPAN, merge, type Span, withDefaults } from "./timing/span.js";

/** An open store: the history that `nem import` has read. */
export type Store = {
  /** The SQLite file. */
  readonly path: string;
  close(): Promise<void>;
  /** @internal */
  readonly db: Db;
};

/** Opens the store in a data folder, creating it if need be. By default, it is the one that `nem` uses. */
export async function openStore(dataFolder?: string): Promise<Store> {
  const path = storePath(dataFolder ?? dataFolderOf({ home: homedir(), variables: process.env }, process.platform));
  const db = await openDb(path);
  await refreshDerived(db);
  return { path, db, close: () => db.destroy() };
}

/** The merged span of these chats. An id that is repeated counts once, and an unknown one adds nothing. */
export async function spanForChats(store: Store, chatIds: readonly string[], caps?: Partial<Caps>): Promise<Span> {
  const limits = withDefaults(caps);
  let span = { ...EMPTY_SPAN };
  for await (const chat of loadChats(store.db, [...new Set(chatIds)]))
    span = merge(span, compute(chat.marks(), limits));
  return span;
}
