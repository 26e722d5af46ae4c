/** Finds the launches in files that tell a machine what to start: systemd units, crontabs and Dockerfiles. */

import { list, parseJson, text } from "../core/fields.js";
import { quoteForShell } from "../core/printable.js";
import { CEILING_VARIABLE } from "../sources/claude-code/wait-ceiling.js";
import { type CeilingValue, type Launch, lineAt, UNREADABLE } from "./launch.js";
import { type Include, Shell } from "./shell.js";

/** Finds the launches in a systemd unit. Its settings apply to all its commands, wherever they are in the file. */
export function findSystemdLaunches(unit: string, include: Include): Launch[] {
  const lines = splitLogicalLines(unit.replaceAll("%h", "~"));
  const listValues = (key: string): string[] => {
    const setting = new RegExp(`^${key} *= *-?(.*)`);
    return lines.map(({ content }) => setting.exec(content)?.[1]).filter((value) => value !== undefined);
  };

  // The last assignment wins, and an `EnvironmentFile` outranks `Environment`.
  const fileLines = listValues("EnvironmentFile").flatMap((path) => splitLogicalLines(include(path) ?? ""));
  const assignments = [...listValues("Environment"), ...fileLines.map(({ content }) => content)];
  const ceiling = assignments.map(readCeilingAssignment).findLast((value) => value !== undefined);
  const folder = listValues("WorkingDirectory").at(-1) ?? "~";
  const isSystemUnit = listValues("User").length > 0 || listValues("WantedBy").includes("multi-user.target");

  const launches: Launch[] = [];
  for (const { content, line } of lines) {
    const command = /^Exec(?:Start|Stop|Reload)\w* *= *[-@:+!]*(.*)/.exec(content)?.[1];
    if (!command) continue;
    for (const launch of new Shell(ceiling, include, folder).run(command, line).launches) {
      launches.push({ ...launch, isElsewhere: isSystemUnit ? true : undefined });
    }
  }
  return launches;
}

/** A schedule, as five fields or a word such as `@daily`, and then the job. */
const CRON_JOB = /^(?:@\w+|[\d*]\S*(?:\s+\S+){4})\s+(.*)/;
/**
 * Matches the user name that a system crontab puts before the command. A first word is taken for a user if it is not a
 * common program, and a command seems to follow it.
 */
const CRON_USER =
  /^(?!(?:cd|echo|env|sudo|nem|claude|exec|nice|nohup|npx|(?:ba|z)?sh)\b)[a-z_][\w-]*\s+(?=(?:cd|claude|nem|timeout|flock)\s|\/\S*bin\/|\w+=)/;

/** Finds the launches in a crontab. A variable applies to the lines below it, and a job starts in the home folder. */
export function findCronLaunches(crontab: string, include: Include): Launch[] {
  const launches: Launch[] = [];
  let ceiling: CeilingValue;
  for (const { content, line } of splitLogicalLines(crontab)) {
    // cron ends the command at the first `%` that is not escaped.
    const command = CRON_JOB.exec(content)?.[1]?.split(/(?<!\\)%/)[0];
    if (command === undefined) {
      ceiling = readCeilingAssignment(content) ?? ceiling;
      continue;
    }
    const namesUser = CRON_USER.test(command);
    for (const launch of new Shell(ceiling, include, "~").run(command.replace(CRON_USER, ""), line).launches) {
      launches.push(namesUser ? { ...launch, isElsewhere: true } : launch);
    }
  }
  return launches;
}

/** A Dockerfile's instruction, as a shell command. */
type DockerCommand = { readonly source: string; readonly line: number };

/** What a Dockerfile's instructions have set since the last `FROM`. */
type Stage = { ceiling?: CeilingValue; hasProject?: boolean; entryPoint?: DockerCommand; command?: DockerCommand };

/**
 * Finds the launches in a Dockerfile. `RUN` gets the variables that are set above it, and the container's command gets
 * all the variables of its stage.
 */
export function findDockerfileLaunches(dockerfile: string, include: Include): Launch[] {
  const launches: Launch[] = [];
  let stage: Stage = {};
  const run = (command: DockerCommand | undefined): void => {
    if (!command) return;
    const { source, line } = command;
    const shell = new Shell(stage.ceiling, include, stage.hasProject ? undefined : UNREADABLE);
    for (const launch of shell.run(source, line).launches) launches.push({ ...launch, line, isElsewhere: true });
  };

  for (const { content, line } of splitLogicalLines(dockerfile)) {
    const [, instruction = "", args = ""] = /^(\w+)\s+(.*)/.exec(content) ?? [];
    const source = toShellSource(args);
    switch (instruction.toUpperCase()) {
      case "FROM":
        run(findContainerCommand(stage));
        stage = {};
        break;
      case "ENV":
        stage.ceiling = readCeilingAssignment(args)?.replace(/\$.*/, UNREADABLE) ?? stage.ceiling;
        break;
      case "COPY":
        // `COPY . FOLDER` brings the project's settings into the image.
        if (/^\.\/? +\S+$/.test(source)) stage.hasProject = true;
        break;
      case "RUN":
        run({ source, line });
        break;
      case "ENTRYPOINT":
        stage.entryPoint = { source, line };
        break;
      case "CMD":
        stage.command = { source, line };
        break;
    }
  }
  run(findContainerCommand(stage));
  return launches;
}

/**
 * Turns an instruction's arguments into a shell command. They are either a JSON list of words, or shell code that may
 * follow the instruction's own flags, such as `--mount`.
 */
function toShellSource(args: string): string {
  const words = list(parseJson(args)).map(text);
  return words.length > 0 ? words.map(quoteForShell).join(" ") : args.replace(/^(?:--\S+\s+)+/, "");
}

/**
 * The command that the container runs. If the entry point is Claude Code, `CMD` supplies its arguments. Otherwise `CMD`
 * alone is used, since an entry script usually ends by running it.
 */
function findContainerCommand({ entryPoint, command }: Stage): DockerCommand | undefined {
  if (!entryPoint?.source.includes("claude")) return command;
  return { source: `${entryPoint.source} ${command?.source ?? ""}`, line: entryPoint.line };
}

const CEILING_ASSIGNMENT = new RegExp(String.raw`(?:^|[\s"'=])${CEILING_VARIABLE}(?: *= *| +)["']?([^\s"']*)`);

/** The value that a line gives the ceiling's variable, as `NAME=value` or `NAME value`. */
function readCeilingAssignment(content: string): CeilingValue {
  return CEILING_ASSIGNMENT.exec(content)?.[1];
}

/** The lines that are not blank or comments, each joined with the lines that continue it after a backslash. */
function splitLogicalLines(source: string): { readonly content: string; readonly line: number }[] {
  return [...source.matchAll(/^[ \t]*([^\s#;](?:.*\\\n)*.*)/gm)].map((match) => ({
    content: (match[1] ?? "").replaceAll("\\\n", " "),
    line: lineAt(source, match.index),
  }));
}
