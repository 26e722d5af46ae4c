import { type FSWatcher, readdirSync, statSync, watch } from "node:fs";
import { dirname, join } from "node:path";
import type { Place } from "./find-files.js";

/** Linux has 8,192 watches for all of a user's programs, at the least. */
const MOST_FOLDERS = 2000;

/** Notes which files change in some places, at no cost while none does. It is a hint: a system may refuse a watch. */
export class FolderWatch {
  private readonly watchers = new Map<string, FSWatcher>();
  private readonly changed = new Set<string>();

  /** Watches the places' folders, the nearest first. Call it again once there may be new ones. */
  cover(places: readonly Place[]): void {
    const queue = places.map((place) => ({ folder: place.path, place }));
    for (const { folder, place } of queue) {
      if (queue.length > 2 * MOST_FOLDERS) break;
      try {
        if (!statSync(folder).isDirectory()) this.add(dirname(folder), (path) => path.startsWith(folder));
        else {
          this.add(folder, () => true);
          for (const entry of readdirSync(folder, { withFileTypes: true }).reverse()) {
            const path = join(folder, entry.name);
            if (entry.isDirectory() && place.enters?.(path) !== false) queue.push({ folder: path, place });
          }
        }
      } catch {
        // It does not exist yet, or cannot be watched.
      }
    }
  }

  /** The paths that have changed since this was last asked. */
  take(): string[] {
    const paths = [...this.changed];
    this.changed.clear();
    return paths;
  }

  close(): void {
    for (const watcher of this.watchers.values()) watcher.close();
  }

  private add(folder: string, matters: (path: string) => boolean): void {
    if (this.watchers.has(folder) || this.watchers.size >= MOST_FOLDERS) return;
    const watcher = watch(folder, { persistent: false }, (_, name) => {
      const path = join(folder, name ?? "");
      if (matters(path)) this.changed.add(path);
    });
    this.watchers.set(
      folder,
      watcher.on("error", () => this.watchers.delete(folder)),
    );
  }
}
