import { expect, vi } from "vitest";
import { EVENTUALLY } from "./clients.js";

const between = ([earliestMs, latestMs]) =>
  expect.toSatisfy((atMs) => earliestMs <= atMs && atMs <= latestMs, `from ${earliestMs} to ${latestMs}`);

/**
 * Expects exactly these typed turns, and no agent time outside them. A turn's `starts` and `ends` are each the two
 * moments that the test saw just before and after, so they hold however slow the machine is.
 */
export async function expectTurns(home, turns) {
  // A client writes its transcript a moment after it shows the reply.
  const rows = await vi.waitFor(async () => {
    const { rows } = await home.json(["sql", "select * from turns order by started_at_ms"]);
    expect(rows).toMatchObject(
      turns.map(({ outcome, starts, ends }) => ({
        trigger: "prompt",
        outcome,
        started_at_ms: between(starts),
        ended_at_ms: between(ends),
      })),
    );
    return rows;
  }, EVENTUALLY);
  const turnsMs = rows.reduce((sumMs, row) => sumMs + row.duration_ms, 0);
  expect((await home.total()).agent_s).toBeCloseTo(turnsMs / 1000, 2);
  expect((await home.json("doctor")).problems).toEqual([]);
}
