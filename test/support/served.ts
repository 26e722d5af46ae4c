import { expect } from "vitest";

/** Starts the built server in a machine. */
export async function served(home, more = "--port 0", variables = {}) {
  const started = home.start(`serve --no-open ${more}`, variables);
  await expect.poll(() => started.output.stdout, { timeout: 60_000 }).toContain("\n");
  const address = new URL(started.output.stdout.trim());
  const token = address.searchParams.get("token");
  const get = (path, options = {}) =>
    fetch(new URL(path, address), { headers: { Authorization: `Bearer ${token}` }, redirect: "manual", ...options });
  return { ...started, address, token, get, json: async (path) => (await get(`/api/${path}`)).json() };
}
