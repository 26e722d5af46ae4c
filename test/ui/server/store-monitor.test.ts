import { expect, onTestFinished, test, vi } from "vitest";
import { StoreMonitor } from "../../../src/ui/server/store-monitor.js";

test("a server that has missed its own beat does not vouch for its answers", () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const pulse = new StoreMonitor();
  vi.advanceTimersByTime(16_000);
  expect(pulse.problem).toBeNull();
  vi.advanceTimersByTime(5000);
  expect(pulse.problem).toContain("has fallen behind");
});
