/** What the demo's user works on: each project's branches in order, with the titles of their chats. */

export type Project = "api" | "web" | "infra";
type Branch = readonly [name: string, ...titles: string[]];

export const BACKLOG: Readonly<Record<Project, readonly Branch[]>> = {
  api: [
    ["fix/token-refresh", "Find why sessions expire early", "Fix the token refresh race"],
    [
      "feat/rate-limits",
      "Design rate limits for each key",
      "Add a sliding window limiter",
      "Send Retry-After headers",
      "Load test the limiter",
    ],
    ["main", "Explain the refund flow"],
    ["feat/webhooks", "Retry failed webhooks", "Sign webhook payloads", "Add a dead letter queue"],
    ["chore/postgres-17", "Move to Postgres 17", "Repair the flaky migration test"],
    ["main", "Triage the 502s from last night"],
    ["perf/search", "Profile the search endpoint", "Index orders by customer", "Remove the N+1 in invoices"],
    ["fix/tax-rounding", "Reproduce the one-cent mismatch", "Round tax for each line"],
    ["feat/audit-log", "Sketch the audit log schema", "Record changes to API keys", "Export the audit log as CSV"],
    ["fix/idempotency", "Trace the double charge", "Store responses by key", "Honour idempotency keys"],
  ],
  web: [
    ["feat/dark-mode", "Extract the colour tokens", "Dark mode for the dashboard", "Fix chart contrast in dark mode"],
    ["fix/checkout-focus", "Keep focus in the checkout form", "Announce form errors"],
    ["perf/bundle", "Find what bloats the bundle", "Lazy-load the editor", "Halve the main bundle"],
    ["main", "Review the routing setup"],
    [
      "feat/usage-page",
      "Lay out the usage page",
      "Chart requests by key",
      "Add empty and error states",
      "Cover the usage page end to end",
    ],
    ["fix/safari-upload", "Debug uploads in Safari", "Resume interrupted uploads"],
    ["feat/saved-filters", "Keep filters in the URL", "Save and name filters", "Share a filter with the team"],
    ["chore/strict-types", "Turn on strict null checks", "Fix the types in the forms", "Type the API client"],
  ],
  infra: [
    ["ci/cache", "Cache dependencies in CI", "Shard the test job"],
    ["build/slim-images", "Slim the API image", "Build images for arm64"],
    ["main", "Explain the staging network"],
    ["feat/previews", "Preview each pull request", "Tear down stale previews", "Seed preview databases"],
    ["ops/backups", "Rehearse a database restore", "Alert on missed backups"],
    ["ops/autoscaling", "Scale workers by queue depth", "Drain workers on deploy"],
  ],
};
