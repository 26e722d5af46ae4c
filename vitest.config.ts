import { defineConfig } from "vitest/config";

export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === "agents" ? "test/agents/*.test.ts" : "test/**/*.test.ts"],
    exclude: mode === "agents" ? [] : ["test/agents/**"],
    setupFiles: ["test/setup.ts"],
    // Many tests start the built program several times, which a busy machine makes slow.
    testTimeout: 120_000,
  },
}));
