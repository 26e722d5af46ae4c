import { spawnSync } from "node:child_process";
import {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { ClaudeTranscript } from "../fixtures/builders/claude.js";
import type { Transcript } from "../fixtures/builders/transcript.js";
import { Random } from "../fixtures/random.js";
import { addTurns, syntheticChat } from "../fixtures/synthetic.js";
import { sum } from "../src/core/statistics.js";
import { DAY_MS } from "../src/core/time/durations.js";
import { findFiles } from "../src/platform/files/find-files.js";

export const NEM = [process.execPath, resolve("dist/nem.cjs")];

const TURNS_PER_CHAT = 6;

/** A scratch home folder, and the programs that are measured in it. */
export class Home {
  readonly dataFolder: string;
  private readonly random = new Random(1);

  constructor(readonly path: string) {
    this.dataFolder = join(path, "nem");
    mkdirSync(path, { recursive: true });
  }

  /** Adds made-up chats, spread over the last year. A turn is about 100 kB. */
  generate(turns: number): void {
    for (let made = 0; made < turns; made += TURNS_PER_CHAT) {
      const startMs = Date.now() - (2 + this.random.next() * 363) * DAY_MS;
      this.append(syntheticChat(this.random, { startMs, turns: TURNS_PER_CHAT, bulky: true }));
    }
  }

  /** Adds one chat that goes on until its file has this size. */
  generateOne(bytes: number): void {
    const chat = new ClaudeTranscript("endless", { start: Date.now() - 365 * DAY_MS });
    do addTurns(chat, this.random, { turns: 100, bulky: true });
    while (statSync(this.append(chat)).size < bytes);
  }

  /** Appends a transcript's records to its file, and clears them, so that the next call writes only new ones. */
  append(chat: Transcript): string {
    const path = join(this.path, chat.path);
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, chat.text);
    chat.records.length = 0;
    return path;
  }

  /** Copies Claude Code and Codex transcripts to where both nem and ccusage look. */
  copy(folder: string): void {
    for (const path of findFiles([{ path: resolve(folder), keeps: (file) => file.endsWith(".jsonl") }]).files.keys()) {
      const usual = basename(path).startsWith("rollout-") ? ".codex/sessions" : ".claude/projects/copied";
      const copy = join(this.path, /\.(?:claude|codex)\/.*/.exec(path)?.[0] ?? join(usual, basename(path)));
      mkdirSync(dirname(copy), { recursive: true });
      copyFileSync(path, copy);
    }
  }

  bytesIn(...folders: string[]): number {
    const present = folders
      .map((folder) => join(this.path, folder))
      .filter((folder) => statSync(folder, { throwIfNoEntry: false }));
    const paths = present.flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)),
    );
    return sum(paths.map((path) => statSync(path).size));
  }

  configure(settings: object): void {
    mkdirSync(this.dataFolder, { recursive: true });
    writeFileSync(join(this.dataFolder, "config.json"), JSON.stringify(settings));
  }

  dropStore(): void {
    rmSync(this.dataFolder, { recursive: true, force: true });
  }

  /** Runs a program, and returns its wall time in seconds. */
  time([program = "", ...args]: readonly string[], input = ""): number {
    const startMs = performance.now();
    const { status, stderr } = spawnSync(program, args, { env: this.env, input, stdio: ["pipe", "ignore", "pipe"] });
    if (status !== 0) throw new Error(`${[program, ...args].join(" ")} failed: ${stderr}`);
    return (performance.now() - startMs) / 1000;
  }

  /** Runs nem to its end, or for so many seconds, and returns its peak memory and its CPU time. */
  usage(args: readonly string[], seconds?: number): { readonly mib: number; readonly cpuS: number } {
    const measured = ["--require", resolve("bench/usage.cjs"), ...NEM.slice(1), ...args];
    const { status, stderr } = spawnSync(process.execPath, measured, {
      env: this.env,
      stdio: ["ignore", "ignore", "pipe"],
      timeout: seconds && seconds * 1000,
    });
    if (seconds === undefined && status !== 0) throw new Error(`nem ${args.join(" ")} failed: ${stderr}`);
    const { maxRSS, userCPUTime, systemCPUTime }: NodeJS.ResourceUsage = JSON.parse(
      readFileSync(join(this.path, "usage.json"), "utf8"),
    );
    return { mib: maxRSS / 1024, cpuS: (userCPUTime + systemCPUTime) / 1e6 };
  }

  /** The share of a core, in percent, that a command uses while idle: a long run less a short one, which starts alike. */
  measureIdlePercent(args: readonly string[]): number {
    const shortRun = this.usage(args, 5);
    const longRun = this.usage(args, 35);
    return (100 * (longRun.cpuS - shortRun.cpuS)) / 30;
  }

  get env(): NodeJS.ProcessEnv {
    return { PATH: process.env.PATH, HOME: this.path, NEM_HOME: this.dataFolder, TZ: "UTC" };
  }
}
