/**
 * Writes what the config means into the store: each location's project, and what is hidden. SQL views and queries
 * cannot read the config.
 */

import type { OnProgress } from "../../core/collections.js";
import { groupBy } from "../../core/collections.js";
import { hashKey } from "../../core/hash.js";
import { locationKey, NO_PROJECT, nameProjects, type Project } from "../../core/projects.js";
import { withDefaultCaps } from "../../core/time/span.js";
import { findVisitedProjects, listVisitedRepositories } from "../../core/visits.js";
import { listVisits, saveVisibility } from "../../store/derivation/config-rows.js";
import { refreshDerived } from "../../store/derivation/derive.js";
import { inWriteTransaction } from "../../store/driver.js";
import { clearKeptOut } from "../../store/forgetting/forgotten.js";
import { listChatLocations } from "../../store/queries/chats.js";
import type { Db } from "../../store/schema.js";
import { getMeta, setMeta } from "../../store/statements.js";
import { isExcluded } from "./exclusion.js";
import type { Config } from "./settings.js";

type StoreWithConfig = { readonly db: Db; readonly config: Config; readonly onProgress?: OnProgress | undefined };

/** Brings the store's derived rows up to date, if the rules or the settings have changed. */
export async function applyConfigToStore(store: StoreWithConfig): Promise<void> {
  const { db, config } = store;
  await refreshDerived(db, withDefaultCaps(config.caps), store.onProgress);
  if ((await getMeta(db, "settings")) === hashStoreSettings(config)) return;
  await inWriteTransaction(db, async () => {
    await clearKeptOut(db);
    await saveConfigRows(store);
  });
}

/**
 * Saves each location's project, and which chats and titles are hidden. No other code assigns projects in the store.
 * Call it inside a transaction.
 */
export async function saveConfigRows({ db, config }: StoreWithConfig): Promise<void> {
  const chats = groupBy(await listChatLocations(db), (chat) => isExcluded(chat, config));
  // Most chats share their location with others, and a first import names the projects after every batch.
  const shownByLocation = new Map(chats.get(false)?.map((chat) => [`${chat.location} ${chat.project}`, chat]));
  const shown = [...shownByLocation.values()];
  const hidden = chats.get(true) ?? [];
  const named = nameProjects(shown, config.aliases);

  // The project of each location, or null for a location that is hidden.
  const projects = new Map<number, Project | null>();
  for (const chat of hidden) projects.set(chat.location, null);
  for (const chat of shown) projects.set(chat.location, named.get(locationKey(chat)) ?? NO_PROJECT);

  const visits = await listVisits(db);
  const visited = findVisitedProjects(visits, shown, named, config.aliases);
  for (const [index, { key, location, start }] of visits.entries()) {
    const repositories = visited[index] ? [location.project] : listVisitedRepositories(location, start);
    const isHidden = repositories.some((project) => isExcluded({ ...location, project }, config));
    projects.set(key, isHidden ? null : (visited[index] ?? named.get(locationKey(start)) ?? NO_PROJECT));
  }

  await saveVisibility(db, {
    projects: [...projects].map(([location, project]) => ({
      location,
      name: project?.name ?? null,
      path: project?.path ?? null,
    })),
    hiddenChats: hidden.map(({ id }) => id),
    hidesTitles: !config.storeTitles,
  });
  await setMeta(db, "settings", hashStoreSettings(config));
}

/** A hash of the settings that decide what the store shows, by which a change to them is noticed. */
export function hashStoreSettings({ exclude, aliases, storeTitles }: Config): string {
  return String(hashKey(JSON.stringify([exclude, [...aliases], storeTitles])));
}
