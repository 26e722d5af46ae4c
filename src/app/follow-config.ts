/** The views, the forecaster and the status line cannot read the config, so the store keeps what it means for them. */

import { groupBy } from "../core/group-by.js";
import { keyOf } from "../core/hash.js";
import { nameProjects } from "../core/projects.js";
import { saveShown } from "../store/config-rows.js";
import { clearKeptOut } from "../store/forgetting.js";
import { listChats } from "../store/queries.js";
import type { Db } from "../store/schema.js";
import { getMeta, setMeta, writing } from "../store/statements.js";
import type { Config } from "./config.js";
import { isExcluded } from "./exclusion.js";

type Configured = { readonly db: Db; readonly config: Config };

/** Brings the store's rows up to date, if the settings have changed. */
export async function followConfig(store: Configured): Promise<void> {
  if ((await getMeta(store.db, "settings")) === settingsHash(store.config)) return;
  await writing(store.db, async () => {
    await clearKeptOut(store.db);
    await saveConfigRows(store);
  });
}

/** Call it inside a transaction. */
export async function saveConfigRows({ db, config }: Configured): Promise<void> {
  const chats = groupBy(await listChats(db), (chat) => isExcluded(chat, config));
  const projects = nameProjects(chats.get(false) ?? [], config.aliases);
  await saveShown(db, {
    names: new Map([...projects].map(([key, { name }]) => [key, name])),
    hiddenChats: chats.get(true)?.map(({ id }) => id) ?? [],
    hidesTitles: !config.storeTitles,
  });
  await setMeta(db, "settings", settingsHash(config));
}

export function settingsHash({ exclude, aliases, storeTitles }: Config): string {
  return String(keyOf(JSON.stringify([exclude, [...aliases], storeTitles])));
}
