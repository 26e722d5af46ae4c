import type { Command } from "./command.js";

type Commands = Readonly<Record<string, () => Promise<{ default: Command }>>>;

/** Every command, under the question that it answers. Only the one that is run is loaded. */
export const COMMANDS_BY_QUESTION: Readonly<Record<string, Commands>> = {
  "How long did it take?": {
    stats: () => import("./commands/stats.js"),
    timeline: () => import("./commands/timeline.js"),
    timesheet: () => import("./commands/timesheet.js"),
  },
  "Where did the time go?": {
    profile: () => import("./commands/profile.js"),
    compare: () => import("./commands/compare.js"),
  },
  "When will I be needed again?": {
    watch: () => import("./commands/watch.js"),
    estimate: () => import("./commands/estimate.js"),
    eta: () => import("./commands/eta.js"),
    calibration: () => import("./commands/calibration.js"),
  },
  "Did an unattended run die quietly?": {
    run: () => import("./commands/run.js"),
    runs: () => import("./commands/runs.js"),
    stalls: () => import("./commands/stalls.js"),
    audit: () => import("./commands/audit.js"),
  },
  "Can I look through it, or take it elsewhere?": {
    serve: () => import("./commands/serve.js"),
    report: () => import("./commands/report.js"),
    export: () => import("./commands/export.js"),
    sql: () => import("./commands/sql.js"),
  },
  "What does nem read and keep?": {
    import: () => import("./commands/import.js"),
    config: () => import("./commands/config.js"),
    doctor: () => import("./commands/doctor.js"),
    forget: () => import("./commands/forget.js"),
  },
  "How does it join my agent? (Setup installs the other three.)": {
    setup: () => import("./commands/setup.js"),
    hook: () => import("./commands/hook.js"),
    statusline: () => import("./commands/statusline.js"),
    mcp: () => import("./commands/mcp.js"),
  },
};

export const COMMANDS: Commands = Object.assign({}, ...Object.values(COMMANDS_BY_QUESTION));
