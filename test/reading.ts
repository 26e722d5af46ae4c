import { RecordFeed } from "../src/import/records.js";
import { Reading } from "../src/sources/source.js";
import { buildTurns } from "../src/timing/turns.js";

/** Reads records in memory, with no store. */
export function threadsOf({ records, path = "transcript.jsonl" }) {
  const reading = new Reading(path);
  const feed = new RecordFeed(reading, undefined);
  for (const record of records) feed.line(Buffer.from(JSON.stringify(record)));
  return reading.threads();
}

export const eventsOf = (transcript) =>
  threadsOf(transcript)
    .find(({ name }) => name === "")
    .events.map(({ happening, ...stamp }) => ({ ...stamp, ...happening }));

export const conversationOf = (transcript) => buildTurns(eventsOf(transcript));

/** Each turn as `trigger outcome seconds`. */
export const turnsOf = (transcript) =>
  conversationOf(transcript).turns.map(
    (turn) => `${turn.trigger} ${turn.outcome} ${(turn.endedAtMs - turn.startedAtMs) / 1000}`,
  );
