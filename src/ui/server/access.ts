/** Who may read: a browser on this machine that has been given the token. */

import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { MiddlewareHandler } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { replaceFile } from "../../platform/atomic-file.js";
import { readText } from "../../platform/file-changes.js";

/** Browsers keep none for longer. Each visit renews it. */
const COOKIE_LIFE_S = 400 * 24 * 3600;

export function newToken(): string {
  return randomBytes(24).toString("base64url");
}

/** It is kept, so that bookmarks outlive a restart. */
export function tokenIn(dataFolder: string): string {
  const path = join(dataFolder, "serve-token");
  const kept = readText(path)?.trim() ?? "";
  if (/^[\w-]{32,}$/.test(kept)) return kept;
  const token = newToken();
  mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
  replaceFile(path, `${token}\n`);
  return token;
}

/** `ticket` lets one browser in, once. It is what goes on a command line, which other users of the machine can read. */
export function guard(token: string, ticket: string | undefined): MiddlewareHandler {
  return async (context, next) => {
    const { req: request } = context;
    // A page elsewhere can point its own name at this machine, but cannot change the name that it sends.
    const [host, port = "80"] = /^(?:127\.0\.0\.1|localhost)(?::(\d+))?$/i.exec(request.header("Host") ?? "") ?? [];
    if (!host) return context.text("nem answers only as 127.0.0.1 or localhost.", 403);
    // Cookies are shared between ports.
    const [cookie, typed] = [`nem-${port}`, request.query("token")];
    const hasTicket = isSame(typed, ticket);
    if (hasTicket) ticket = undefined;
    const given = [typed, getCookie(context, cookie), request.header("Authorization")?.replace(/^Bearer /i, "")];
    if (!hasTicket && !given.some((one) => isSame(one, token)))
      return context.text("This needs nem's token. Open the address that `nem serve` printed.", 401);
    if (!request.path.startsWith("/api/") || typed !== undefined)
      setCookie(context, cookie, token, { httpOnly: true, sameSite: "Strict", maxAge: COOKIE_LIFE_S });
    if (typed === undefined) return next();
    const url = new URL(request.url);
    url.searchParams.delete("token");
    return context.redirect(url.href);
  };
}

function isSame(given: string | undefined, secret: string | undefined): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return given !== undefined && secret !== undefined && timingSafeEqual(digest(given), digest(secret));
}
