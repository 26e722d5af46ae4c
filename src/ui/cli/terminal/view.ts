import type { ScopeSummary } from "../../../app/scope/report.js";
import type { Terminal } from "./text.js";

/** What a renderer needs beside the report. */
export type View = ScopeSummary & {
  readonly terminal: Terminal;
  /** The most rows that a list shows. */
  readonly limit: number;
  readonly shortId: (chat: string) => string;
};

export function createView(scope: ScopeSummary, terminal: Terminal, limit = Infinity): View {
  return { ...scope, terminal, limit, shortId: idShortener(scope.titles.keys()) };
}

const SHORTEST_ID = 8;
/** An id this short is a name that somebody chose, and reads better whole. */
const LONGEST_WHOLE_ID = 14;

/** Shortens a chat's id as far as it still names that chat alone. Some agents' ids begin with the time, and often agree. */
function idShortener(ids: Iterable<string>): (id: string) => string {
  const sorted = [...ids].sort();
  const places = new Map(sorted.map((id, place) => [id, place]));
  return (id) => {
    if (id.length <= LONGEST_WHOLE_ID) return id;
    const place = places.get(id);
    const rivals = place === undefined ? sorted : [sorted[place - 1], sorted[place + 1]];
    // A word that begins every id of an agent, as in `session_…`, tells nothing.
    let length = SHORTEST_ID + (/^[a-z]{4,}_/.exec(id)?.[0].length ?? 0);
    while (length < id.length && rivals.some((other) => other?.startsWith(id.slice(0, length)))) length++;
    return id.slice(0, length);
  };
}
