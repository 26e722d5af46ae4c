import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { Host } from "../../app/host.js";
import { Follower } from "../../app/live/follower.js";
import type { ScopeValues } from "../../app/scope/options.js";
import { causeOf, codeOf, Failure } from "../../platform/errors.js";
import { guard, newToken, tokenIn } from "./access.js";
import { Pulse } from "./pulse.js";
import { routes } from "./routes.js";

const LOOPBACK = "127.0.0.1";

type Addresses = { readonly lasting: string; readonly once: string };

/** Serves until `signal`. `onReady` gets the address with the token, and one that works once. */
export async function serveApp(
  host: Host,
  values: ScopeValues,
  port: number,
  signal: AbortSignal,
  onReady: (addresses: Addresses) => void,
): Promise<void> {
  const follower = await Follower.open(host, values);
  const server = createServer();
  try {
    const [token, ticket, pulse] = [tokenIn(host.dataFolder), newToken(), new Pulse()];
    const { fetch } = routes(follower, pulse, guard(token, ticket));
    server.on("request", getRequestListener(fetch, { overrideGlobalObjects: false }));
    await once(server.listen(port, LOOPBACK), "listening").catch((error) => {
      const cause = codeOf(error) === "EADDRINUSE" ? "it is in use, perhaps by another `nem serve`" : causeOf(error);
      throw new Failure(`cannot listen on port ${port}: ${cause}. Choose another with --port.`);
    });
    const address = server.address();
    const start = `http://${LOOPBACK}:${typeof address === "object" ? address?.port : port}/?token=`;
    onReady({ lasting: start + token, once: start + ticket });
    await pulse.run(follower, signal);
  } finally {
    server.close().closeAllConnections();
    await follower.close();
  }
}
