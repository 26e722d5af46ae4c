import { homedir } from "node:os";
import type { Config } from "../../app/config.js";
import { loadConfig } from "../../app/config-file.js";
import { time } from "../../core/fields.js";
import { dataFolderOf } from "../../platform/data-folder.js";
import type { Environment } from "../../platform/environment.js";
import { causeOf, codeOf, UsageError } from "../../platform/errors.js";
import { printableLines, type Terminal } from "../render/text.js";

/** Everything that a command knows of the process that it runs in. */
export type Context = Environment & {
  readonly cwd: string;
  readonly dataFolder: string;
  /** The folder of the built program. */
  readonly programUrl: URL;
  readonly terminal: Terminal;
  now(): number;
  config(): Config;
  /** A renderer's output, which is already safe for a terminal. */
  print(text: string): void;
  warn(message: string): void;
};

export function contextOfProcess(): Context {
  const variables = process.env;
  const environment = { home: homedir(), variables };
  const dataFolder = dataFolderOf(environment, process.platform);
  let config: Config | undefined;
  return {
    ...environment,
    get cwd() {
      return process.cwd();
    },
    dataFolder,
    programUrl: new URL(".", import.meta.url),
    get terminal() {
      const { isTTY, columns } = process.stdout;
      return {
        width: (isTTY && columns) || Number(variables.COLUMNS) || 80,
        colour: Boolean(isTTY) && !variables.NO_COLOR && variables.TERM !== "dumb",
      };
    },
    config() {
      config ??= loadConfig(dataFolder, environment.home);
      return config;
    },
    now() {
      if (!variables.NEM_NOW) return Date.now();
      const nowMs = time(variables.NEM_NOW);
      if (!nowMs) throw new UsageError(`NEM_NOW (${variables.NEM_NOW}) is not a time like 2026-03-09T14:00:00Z`);
      return nowMs;
    },
    print: (text) => void process.stdout.write(`${text}\n`),
    warn: (message) => void process.stderr.write(`${printableLines(message)}\n`),
  };
}

/** `nem export | head` is no error. */
export function leaveQuietlyOnClosedPipe(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error) => {
      if (codeOf(error) === "EPIPE") process.exit();
      if (stream === process.stdout) process.stderr.write(`nem: cannot write the output: ${causeOf(error)}\n`);
      process.exit(1);
    });
  }
}
