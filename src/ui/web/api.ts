import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { DataOf, ReportName } from "../server/reports.js";
import type { Params } from "./address.js";
import { shared, withParams } from "./address.js";
import { NewsContext, STOPPED } from "./news.js";
import { keptToken } from "./token.js";

export type Loading<Data> = {
  readonly data?: Data;
  readonly error?: string;
  readonly warnings?: string;
  /** When it arrived, on the browser's clock. */
  readonly atMs?: number;
  /** The last change that the server knew of when it was asked. */
  readonly change?: string | null;
};

export async function request<Data>(url: string, read: (response: Response) => Promise<Data>): Promise<Loading<Data>> {
  try {
    const response = await fetch(url, { headers: { Authorization: `Bearer ${keptToken()}` } });
    if (response.status === 401) return { error: await response.text() };
    if (!response.ok) return { error: (await response.json()).error };
    const warnings = decodeURIComponent(response.headers.get("Nem-Warnings") ?? "");
    return { data: await read(response), warnings, atMs: Date.now(), change: response.headers.get("Nem-Change") };
  } catch {
    return { error: STOPPED };
  }
}

/** So that Back draws at once. */
const answers = new Map<string, Loading<unknown>>();
const MOST_ANSWERS = 40;

/**
 * A report for the address's range and filters. It is asked for again when the store changes, on every `beat` for
 * one that moves with the clock, or `never` for one that is slow.
 */
export function useReport<Name extends ReportName>(
  name: Name,
  params: Params = {},
  again: "change" | "beat" | "never" = "change",
): Loading<DataOf<Name>> {
  const url = withParams(`/api/${name}`, { ...shared(), ...params });
  const { change, beats, problem } = useContext(NewsContext);
  const [[rounds, setRounds], asked] = [useState(0), useRef({ url: "", stamp: "", isOpen: false })];
  const stamp = `${problem} ${again === "change" ? change : again === "beat" ? beats : ""}`;
  useEffect(() => {
    const last = asked.current;
    // A page first hears of the last change just after it has asked, and the answer already holds that.
    const isCurrent = last.stamp === stamp || (again === "change" && answers.get(url)?.change === change);
    if (last.url === url && (last.isOpen || isCurrent || problem === STOPPED)) return;
    const own = { url, stamp, isOpen: true };
    asked.current = own;
    void request(url, (response) => response.json()).then((answer) => {
      const kept = answers.get(url);
      answers.delete(url);
      answers.set(url, answer.error === STOPPED && kept ? kept : answer);
      for (const old of [...answers.keys()].slice(0, -MOST_ANSWERS)) answers.delete(old);
      own.isOpen = false;
      setRounds((soFar) => soFar + 1);
    });
  }, [url, stamp, problem, rounds]);
  return (answers.get(url) ?? {}) as Loading<DataOf<Name>>;
}
