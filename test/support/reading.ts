import { buildTurns } from "../../src/core/turns/build.js";
import { RecordFeed } from "../../src/sources/files/record-feed.js";
import { Reading } from "../../src/sources/reading/reading.js";

/** Reads records in memory, with no store. */
export function threadsOf({ records, path = "transcript.jsonl" }) {
  const reading = new Reading(path);
  const feed = new RecordFeed(reading, undefined);
  for (const record of records) feed.line(Buffer.from(JSON.stringify(record)));
  feed.finish();
  return reading.threads();
}

export const eventsOf = (transcript) =>
  threadsOf(transcript)
    .find(({ name }) => name === "")
    .events.map(({ data, ...stamp }) => ({ ...stamp, ...data }));

export function conversationOf(transcript) {
  return buildTurns(eventsOf(transcript));
}

/** Each turn as `trigger outcome seconds`. */
export const turnsOf = (transcript) =>
  conversationOf(transcript).turns.map(
    (turn) => `${turn.trigger} ${turn.outcome} ${(turn.endedAtMs - turn.startedAtMs) / 1000}`,
  );
