/** The token that opens the API. It is kept in `localStorage`, which, unlike a cookie, belongs to this port alone. */

import { linkHere, readParam } from "./address.js";

const STORAGE_KEY = "nem-token";

export function readStoredToken(): string {
  return localStorage.getItem(STORAGE_KEY) ?? "";
}

/** Takes a token or a one-time ticket out of the address, and keeps the lasting token that the server gives for it. */
export async function signIn(): Promise<void> {
  const given = readParam("token");
  if (given === undefined) return;
  history.replaceState(history.state, "", linkHere({ token: undefined }));
  // If this fails, so does the page's first request, which says why.
  const response = await fetch(`/api/token?token=${encodeURIComponent(given)}`).catch(() => undefined);
  if (response?.ok) localStorage.setItem(STORAGE_KEY, await response.text());
}
