import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { streamSSE } from "hono/streaming";
import type { Follower } from "../../app/live/follower.js";
import { buildScope } from "../../app/scope/open-scope.js";
import type { ScopeValues } from "../../app/scope/options.js";
import type { Scope } from "../../app/scope/scope.js";
import { explainFailure } from "../../app/store.js";
import { UsageError } from "../../platform/errors.js";
import { THEME } from "../shared/colours.js";
import { listFileRemarks, TIMESHEET_FORMAT_NAMES, TIMESHEET_FORMATS } from "../shared/files/timesheet-formats.js";
import { REPORTS } from "./reports.js";
import type { StoreMonitor } from "./store-monitor.js";

const SELF = ["'self'"];
const NONE = ["'none'"];
const HEADERS = secureHeaders({
  strictTransportSecurity: false,
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
  },
});

const ASSETS = { "app.js": "text/javascript", "app.css": "text/css", "icon.svg": "image/svg+xml" };

/** The current folder that reports are given. It lies in no project, so no answer depends on where the server was started. */
const NO_FOLDER = "/(no folder)";

/** Every route is a GET. */
export function createRoutes(follower: Follower, pulse: StoreMonitor, guard: MiddlewareHandler): Hono {
  const { host, isDemo } = follower.scope;
  const built = (name: string): string => readFileSync(new URL(`web/${name}`, host.programUrl), "utf8");
  const app = new Hono().use(HEADERS, guard, (context, next) => {
    context.header("Cache-Control", "no-store");
    context.header("Nem-Change", pulse.news.change);
    // A problem can name the user's files, so it goes only where the token is needed.
    if (pulse.problem && context.req.path.startsWith("/api/")) context.header("Nem-Problem", headerOf([pulse.problem]));
    return next();
  });

  app.get("/api/news", (context) =>
    streamSSE(context, async (stream) => {
      const stop = pulse.listen((news) => void stream.writeSSE({ data: JSON.stringify(news), retry: 1000 }));
      await new Promise<void>((resolve) => stream.onAbort(resolve));
      stop();
    }),
  );

  const opener =
    (warn: (problem: string) => void) =>
    (values: ScopeValues): Promise<Scope> => {
      const { store, history } = follower.scope;
      refuseRelativePath(values.target);
      return buildScope(
        store,
        { ...host, cwd: NO_FOLDER, warn },
        { tz: follower.values.tz, ...values, demo: isDemo },
        history,
      );
    };

  app.get("/api/timesheet", async (context, next) => {
    const { format: typed, ...query } = parametersOf(context);
    if (!typed) return next();
    const format = TIMESHEET_FORMAT_NAMES.find((one) => one === typed.at(-1));
    if (!format) throw new UsageError(`format (${typed}) is not one of ${TIMESHEET_FORMAT_NAMES.join(", ")}`);
    const { data, scope, values } = await REPORTS.timesheet.read(
      query,
      opener(() => undefined),
    );
    const settings = { ...follower.scope.store.config.timesheet, ...values };
    context.header("Nem-Warnings", headerOf(listFileRemarks(data, format, settings)));
    return context.text(await text(Readable.from(TIMESHEET_FORMATS[format].write(data, scope, settings))));
  });

  app.get("/api/:name", async (context) => {
    const [name, warnings] = [context.req.param("name"), new Set<string>()];
    const [, report] = Object.entries(REPORTS).find(([offered]) => offered === name) ?? [];
    if (!report) return context.json({ error: `${name} is not one of ${Object.keys(REPORTS).join(", ")}` }, 404);
    const { data, scope } = await report.read(
      parametersOf(context),
      opener((problem) => warnings.add(problem)),
    );
    context.header("Nem-Warnings", headerOf([...warnings]));
    context.header("Nem-Now", String(scope.nowMs));
    return context.json(isDemo ? { demo: true, ...data } : data);
  });

  for (const [name, type] of Object.entries(ASSETS)) {
    const content = (name === "app.css" ? THEME : "") + built(name);
    app.get(`/${name}`, (context) => context.body(content, 200, { "Content-Type": `${type}; charset=utf-8` }));
  }
  const page = built("index.html");
  app.get("/:view{[a-z]+}/", (context) => context.redirect(context.req.url.replace(/\/(?=\?|$)/, "")));
  app.get("/:view{[a-z]*}?", (context) => context.html(page));

  return app.onError((error, context) => {
    const failure = explainFailure(error, host);
    if (!failure) host.warn(`${context.req.path} failed: ${error.stack}`);
    const status = !failure ? 500 : failure === error ? 400 : 503;
    return context.json(
      { error: failure?.message ?? `nem failed, which is a fault of its own: ${error.message}` },
      status,
    );
  });
}

function refuseRelativePath(target = ""): void {
  if (/^\.\.?(?:[\\/]|$)/.test(target))
    throw new UsageError(
      `target (${target}) is a relative path, and a request has no folder. Give a name or a full path.`,
    );
}

/** A report's parameters. The token may stand among them, and is for the guard alone. */
function parametersOf(context: Context): Record<string, string[]> {
  const { token: _, ...parameters } = context.req.queries();
  return parameters;
}

/** A header holds ASCII alone, and little of it. */
function headerOf(warnings: readonly string[]): string {
  return encodeURIComponent(
    warnings
      .join("\n")
      .slice(0, 1000)
      .replace(/\p{Surrogate}/gu, ""),
  );
}
