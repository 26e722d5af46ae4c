import { expect, test } from "vitest";
import { classifyCommand } from "../../../src/sources/tools/shell.js";

test.each([
  ["CI=1 timeout 60 pnpm --filter web test -- a.ts", "pnpm test"],
  ["cd api && cargo build --release 2>&1 | tail", "cargo build"],
  ["git add -A && git commit -m 'one\ntwo'", "git commit"],
  ["uv run python3.12 tools/private.py; ls", "python"],
  ["python3 -m pytest tests/", "pytest"],
  ["npx vitest run", "vitest"],
  ["gh pr checks 12 --watch", "gh pr checks"],
  ["npm run private-script", "npm run"],
  ["./scripts/private-test.sh && npm run build", "other"],
  ["pythonic-private", "other"],
  ["", "other"],
])("%j is named %s", (command, name) => {
  expect(classifyCommand(command).name).toBe(name);
});
