import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { SourceEvent } from "../../core/events.js";
import { text } from "../../core/fields.js";
import { sortAscending } from "../../core/quantiles.js";
import type { Memory, Thread } from "../../sources/reading/reading.js";
import { locate } from "../../sources/repository.js";
import { packSourceEvents } from "../../store/packing.js";
import type { ThreadUpdate } from "../../store/write-archive.js";
import { listPrompts, screenTitle } from "./titles.js";
import { locateTurns } from "./turn-locations.js";

/** What the store keeps of a thread that was read. */
export function buildThreadContent(thread: Thread, memory: Memory): Omit<ThreadUpdate, "source" | "reader" | "mode"> {
  const { chat, name, metadata } = thread;
  // A chat's project is where it began, and what is appended later must be known to belong there.
  if (memory[`cwd ${chat}`] === undefined)
    [memory[`cwd ${chat}`], memory[`root ${chat}`]] = [metadata.cwd, metadata.root];
  const [cwd, root] = [text(memory[`cwd ${chat}`]), text(memory[`root ${chat}`]) || undefined];
  const location = cwd ? locate(cwd, { root, remote: metadata.remote }) : undefined;
  const { events, lastVisit } = locateTurns(thread, location && { ...location, root }, memory);
  return {
    chat,
    name,
    ...(location ?? { project: null, cwd: null, remote: null }),
    isLocationCertain: root !== undefined || (isAbsolute(cwd) && existsSync(cwd)),
    lastVisit,
    title: screenTitle(thread, memory),
    prompts: listPrompts(thread, memory),
    limits: thread.limits,
    fork: metadata.fork ? 1 : 0,
    events: packSourceEvents(withoutRepeats(events)),
  };
}

/** Compaction can append history again. That is rare, and a sort shows it in a fraction of the time that a set takes. */
function withoutRepeats(events: readonly SourceEvent[]): readonly SourceEvent[] {
  if (sortAscending(events.map(({ key }) => key)).every((key, at, sorted) => key !== sorted[at + 1])) return events;
  const keys = new Set<number>();
  return events.filter(({ key }) => !keys.has(key) && keys.add(key));
}
