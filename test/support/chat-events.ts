import fc from "fast-check";

export const MINUTE = 60_000;
// The night before clocks go forward in Europe.
export const START = Date.UTC(2026, 2, 28, 20);
export const at = (minutes, role) => ({ role, atMs: START + minutes * MINUTE });

const role = fc.constantFrom("user", "assistant", "tool");
export const chat = fc.array(fc.record({ role, atMs: fc.integer({ min: START, max: START + 1800 * MINUTE }) }), {
  maxLength: 60,
});
