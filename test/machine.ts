import { spawn, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, onTestFinished } from "vitest";
import { ClaudeTranscript } from "../fixtures/builders/claude.js";
import { CodexTranscript } from "../fixtures/builders/codex.js";

export const PROGRAM = resolve("dist/nem.cjs");

export const claude = (id = "chat-1", options = {}) => new ClaudeTranscript(id, options);
export const codex = (id = "thread-1", options = {}) => new CodexTranscript(id, options);

/** A scratch home folder with these transcripts in it, and the built program to run there. */
export function machine(...transcripts) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "nem-test-")));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    NEM_HOME: join(home, "nem"),
    TZ: "UTC",
    NEM_NOW: "2026-03-20T12:00:00Z",
  };
  const words = (command) => (Array.isArray(command) ? command : command.split(" ").filter(Boolean));
  const self = {
    home,
    env,
    store: join(home, "nem", "nem.db"),
    path: (relative) => join(home, relative),
    write(relative, content) {
      mkdirSync(dirname(self.path(relative)), { recursive: true });
      writeFileSync(self.path(relative), content);
      return self.path(relative);
    },
    save(...files) {
      for (const file of files) self.write(file.path, file.text);
      return self;
    },
    at(time) {
      env.NEM_NOW = new Date(time).toISOString();
      return self;
    },
    run(command, { input = "", cwd = home, ...variables } = {}) {
      const options = { env: { ...env, ...variables }, cwd, input, encoding: "utf8", maxBuffer: 2 ** 28 };
      return spawnSync(process.execPath, [PROGRAM, ...words(command)], options);
    },
    start(command, input = "") {
      const child = spawn(process.execPath, [PROGRAM, ...words(command)], { env, cwd: home });
      const output = { stdout: "", stderr: "" };
      for (const name of ["stdout", "stderr"]) child[name].on("data", (data) => (output[name] += data));
      child.stdin.on("error", () => {}).end(input);
      const done = new Promise((finish) =>
        child.on("close", (status, signal) => finish({ status, signal, ...output })),
      );
      return { child, output, done };
    },
    text(command, options) {
      const { status, stdout, stderr } = self.run(command, options);
      expect(status, stderr).toBe(0);
      return stdout;
    },
    json: (command, options) => JSON.parse(self.text([...words(command), "--json"], options)),
    csv: (kind, more = "") => parse(self.text(`export --kind ${kind} ${more}`), { columns: true }),
    total: (more = "") => self.json(`stats ${more}`).total,
    /** Each turn as `trigger outcome seconds`. */
    turns: () => self.csv("turns").map((turn) => `${turn.trigger} ${turn.outcome} ${turn.duration_s}`),
  };
  return self.save(...transcripts);
}
