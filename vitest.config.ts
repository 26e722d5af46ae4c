import { defineConfig } from "vitest/config";

export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === "agents" ? "test/agents/*.test.ts" : "test/**/*.test.ts"],
    exclude: mode === "agents" ? [] : ["test/agents/**"],
    setupFiles: ["test/support/setup.ts"],
    // Processes, since a thread cannot have a home folder or a time zone of its own.
    pool: "forks",
    env: { TZ: "UTC" },
    // `nem report` imports the app's stylesheets, which Vitest would otherwise empty.
    css: true,
    // Loading nem takes longer than most files' tests. Each test has its own home folder and store, and mocks nothing.
    isolate: false,
    maxWorkers: "100%",
    // Some tests start the built program many times, which a busy machine makes slow.
    testTimeout: 120_000,
  },
}));
