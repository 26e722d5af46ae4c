import { defineConfig } from "vitest/config";

export default defineConfig({
  // Many tests start the built program several times, which a busy machine makes slow.
  test: { include: ["test/*.test.ts"], setupFiles: ["test/setup.ts"], testTimeout: 120_000 },
});
