/**
 * Who may read: whoever on this machine has the token. It never travels in a cookie, since a browser sends a host's
 * cookies to the servers on all of its ports.
 */

import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { MiddlewareHandler } from "hono";
import { readText } from "../../platform/editing/user-file.js";
import { replaceFile } from "../../platform/files/atomic-file.js";
import { NEEDS_TOKEN } from "./protocol.js";

const TOKEN_BYTES = 32;

/**
 * The form that `generateToken` gives. nem 0.2 made shorter tokens, which browsers have shown to other servers, so those
 * are replaced.
 */
const VALID_TOKEN = /^[\w-]{43,}$/;

export function generateToken(): string {
  return randomBytes(TOKEN_BYTES).toString("base64url");
}

/** The lasting token. It is kept in the data folder, so that bookmarks outlive a restart. */
export function loadOrCreateToken(dataFolder: string): string {
  const path = join(dataFolder, "serve-token");
  const kept = readText(path)?.trim() ?? "";
  if (VALID_TOKEN.test(kept)) return kept;
  const token = generateToken();
  mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
  replaceFile(path, `${token}\n`);
  return token;
}

/**
 * Guards the API. The page and its assets hold no history, and need no token. `ticket` is accepted once in the token's
 * place: it goes on the browser's command line, which other users of the machine can read.
 */
export function createGuard(token: string, ticket: string | undefined): MiddlewareHandler {
  return async (context, next) => {
    const request = context.req;
    // Against DNS rebinding: another site can point its own name at this machine, but its Host header still has that
    // name.
    if (!/^(?:127\.0\.0\.1|localhost)(?::\d+)?$/i.test(request.header("Host") ?? ""))
      return context.text("nem answers only as 127.0.0.1 or localhost.", 403);
    if (!request.path.startsWith("/api/")) return next();

    const given = request.header("Authorization")?.replace(/^Bearer /i, "") ?? request.query("token");
    if (matchesSecret(given, ticket)) ticket = undefined;
    else if (!matchesSecret(given, token)) return context.text(NEEDS_TOKEN, 401);
    return request.path === "/api/token" ? context.text(token) : next();
  };
}

/** Compares in constant time. The hashes give `timingSafeEqual` the equal lengths that it needs. */
function matchesSecret(given: string | undefined, secret: string | undefined): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return given !== undefined && secret !== undefined && timingSafeEqual(digest(given), digest(secret));
}
