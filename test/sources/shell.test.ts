import { expect, test } from "vitest";
import { purposeOf } from "../../src/sources/shell.js";

test.each([
  ["cd api && CI=1 pnpm --filter web test:unit | tail -5", "test"],
  ["uv run pytest -x", "test"],
  ["./node_modules/.bin/tsc --noEmit", "build"],
  ["cargo clippy", "build"],
  ["grep -rn 'npm test' docs", "search"],
  ["cat src/test/build.ts", "read"],
  ["git add . && git commit -m 'fix the test'", "commit"],
  ["sleep 60; gh run view", "wait"],
  ["curl localhost", "other"],
])("the activity of `%s` is %s", (command, activity) => expect(purposeOf(command).activity).toBe(activity));
