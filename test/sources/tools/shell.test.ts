import { expect, test } from "vitest";
import { classifyCommand, readCommandLine } from "../../../src/sources/tools/shell.js";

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
])("the activity of `%s` is %s", (command, activity) => expect(classifyCommand(command).activity).toBe(activity));

test.each([
  ["npm.cmd test", "npm test", "test"],
  ["NPM.CMD run build", "npm run build", "build"],
  [String.raw`.\gradlew.bat build`, "gradlew build", "build"],
  [String.raw`.\mvnw.cmd verify`, "mvnw verify", "build"],
  [String.raw`& "C:\Program Files\nodejs\npm.cmd" test`, "npm test", "test"],
  [String.raw`& 'C:\Program Files\Git\cmd\git.exe' commit -m x`, "git commit", "commit"],
  ['"/c/Program Files/dotnet/dotnet.exe" test', "dotnet test", "test"],
  [String.raw`.venv\Scripts\python.exe -m pytest`, "pytest", "test"],
  ["py -3 -m pytest", "pytest", "test"],
  ["./node_modules/.bin/tsc.cmd --noEmit", "tsc", "build"],
  [String.raw`cd /d C:\api && cmd.exe /d /s /c "npx.cmd vitest run"`, "vitest", "test"],
  ['powershell -NoProfile -ExecutionPolicy Bypass -Command "Cargo.exe test"', "cargo test", "test"],
  [String.raw`$env:CI = "1"; Set-Location C:\api; pnpm.ps1 install`, "pnpm install", "other"],
  [String.raw`Get-Content src\main.ts`, "cat", "read"],
  [String.raw`C:\secret\deploy.exe test`, "other", "other"],
])("`%s` is named %s, as on other systems", (command, name, activity) => {
  expect(classifyCommand(command)).toMatchObject({ name, activity });
});

test("a command that is given to PowerShell as words is the command itself", () => {
  expect(readCommandLine({ command: ["powershell.exe", "-NoProfile", "-Command", "npm test"] })).toBe("npm test");
});
