import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll } from "vitest";

fc.configureGlobal({ seed: 20260309 });

// No test may see the real home folder, even by accident.
const home = mkdtempSync(join(tmpdir(), "nem-home-"));
process.env.HOME = process.env.USERPROFILE = home;
for (const name of Object.keys(process.env))
  if (/^(NEM_HOME|NEM_NOW|CLAUDE_|CODEX_|XDG_)/.test(name)) delete process.env[name];
afterAll(() => rmSync(home, { recursive: true, force: true }));
