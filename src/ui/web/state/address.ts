/** Reads and changes the page's URL, which holds the app's state: the view, the date range and the filters. */

import { useEffect, useState } from "preact/hooks";
import { FILTER_NAMES } from "../../../core/filters.js";

export type ViewName = "now" | "history" | "day" | "chats" | "chat" | "profile" | "runs" | "timesheet" | "forecasts";

/** The query parameters of a URL. A null, undefined or empty value removes the parameter. */
export type Params = Readonly<Record<string, string | null | undefined>>;

const RANGE = ["period", "since", "until"];

const FILTERS = ["target", "source", ...FILTER_NAMES];

export const NO_RANGE: Params = Object.fromEntries(RANGE.map((name) => [name, undefined]));

export const NO_FILTERS: Params = Object.fromEntries(FILTERS.map((name) => [name, undefined]));

export function readParam(name: string): string | undefined {
  return new URLSearchParams(location.search).get(name) || undefined;
}

export function withParams(path: string, params: Params): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) if (value) search.append(name, value);
  const query = String(search);
  return query ? `${path}?${query}` : path;
}

/** The range and the filters, which every view shares. */
export function readSharedParams(): Params {
  return Object.fromEntries([...RANGE, ...FILTERS].map((name) => [name, readParam(name)]));
}

export function hasFilters(): boolean {
  return FILTERS.some((name) => readParam(name) !== undefined);
}

/** A link to another view, which keeps the range and the filters. */
export function linkTo(view: ViewName, params: Params = {}): string {
  return withParams(`/${view}`, { ...readSharedParams(), ...params });
}

/** A link to the current view, with some parameters changed. */
export function linkHere(params: Params): string {
  return withParams(location.pathname, { ...Object.fromEntries(new URLSearchParams(location.search)), ...params });
}

export function daysRange(first: string, last = first): Params {
  return { ...NO_RANGE, since: first, until: last };
}

/**
 * Saves numbers, such as the scroll position, in the current entry of the browser's history, so that they can be
 * restored when the user presses Back.
 */
export function saveInHistory(state: Readonly<Record<string, number>>): void {
  history.replaceState({ ...history.state, ...state }, "");
}

export function readFromHistory(name: string): number | undefined {
  return history.state?.[name];
}

export function navigate(url: string, how: "pushState" | "replaceState" = "pushState"): void {
  const isAnotherView = new URL(url, location.href).pathname !== location.pathname;
  if (how === "pushState") saveInHistory({ scrollY });
  history[how](null, "", url);
  dispatchEvent(new Event("popstate"));
  if (!isAnotherView) return;
  scrollTo(0, 0);
  document.querySelector("main")?.focus({ preventScroll: true });
}

/** Follows the app's links without a reload, and renders the calling component again when the address changes. */
export function useAddress(): void {
  const [address, setAddress] = useState(location.href);
  useEffect(() => scrollTo(0, readFromHistory("scrollY") ?? scrollY), [address]);
  useEffect(() => {
    addEventListener("popstate", () => setAddress(location.href));
    addEventListener("click", (event) => {
      const link = event.target instanceof Element ? event.target.closest("a") : null;
      // A link inside an SVG chart has its address in `xlink:href`.
      const url =
        link?.getAttribute("href") ??
        link?.getAttribute("xlink:href") ??
        link?.getAttributeNS("http://www.w3.org/1999/xlink", "href");
      if (!url?.startsWith("/") || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      navigate(url, link?.hasAttribute("data-replace") ? "replaceState" : "pushState");
    });
  }, []);
}
