/**
 * Keeps a caller that somebody waits for from heavy work. Such work says what it will cost before it starts, in
 * milliseconds on a slow machine. No clock is read, so the same store always gives the same outcome.
 */

import { AsyncLocalStorage } from "node:async_hooks";

export class OverAllowance extends Error {}

type Allowance = { leftMs: number; hasRefused: boolean };

const current = new AsyncLocalStorage<Allowance>();

/** `onRefusal` runs at the end, if any work was refused. */
export async function withAllowance<T>(leftMs: number, work: () => Promise<T>, onRefusal: () => void): Promise<T> {
  const allowance = { leftMs, hasRefused: false };
  try {
    return await current.run(allowance, work);
  } finally {
    if (allowance.hasRefused) onRefusal();
  }
}

/** Throws if the caller cannot afford it. Outside `withAllowance`, everything is affordable. */
export function spend(costMs: number): void {
  const allowance = current.getStore();
  if (!allowance) return;
  if (costMs <= allowance.leftMs) allowance.leftMs -= costMs;
  else {
    allowance.hasRefused = true;
    throw new OverAllowance("this would take too long");
  }
}
