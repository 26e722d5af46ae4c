/** Files that tell a machine what to start: systemd units, crontabs and Dockerfiles. */

import { list, parseJson, text } from "../core/fields.js";
import { quoteForShell } from "../core/printable.js";
import { CEILING_VARIABLE } from "../sources/claude-code/wait-ceiling.js";
import { type CeilingValue, type Launch, lineAt, UNREADABLE } from "./launch.js";
import { type Include, Shell } from "./shell.js";

const SETTING = new RegExp(String.raw`(?:^|[\s"'=])${CEILING_VARIABLE}(?: *= *| +)["']?([^\s"']*)`);

/** Each line that is no comment, joined with those that continue it. */
function linesOf(source: string): { readonly content: string; readonly line: number }[] {
  return [...source.matchAll(/^[ \t]*([^\s#;](?:.*\\\n)*.*)/gm)].map(({ 1: content = "", index }) => ({
    content: content.replaceAll("\\\n", " "),
    line: lineAt(source, index),
  }));
}

/** A unit's settings hold for all its commands, wherever they stand. A file of variables outranks them. */
export function findSystemdLaunches(unit: string, include: Include): Launch[] {
  const lines = linesOf(unit.replaceAll("%h", "~"));
  const valuesOf = (key: string): string[] =>
    lines.flatMap(({ content }) => new RegExp(`^${key} *= *-?(.*)`).exec(content)?.[1] ?? []);
  const fromFiles = valuesOf("EnvironmentFile").flatMap((path) =>
    linesOf(include(path) ?? "").map(({ content }) => content),
  );
  const value = [...valuesOf("Environment"), ...fromFiles].flatMap((one) => SETTING.exec(one)?.[1] ?? []).at(-1);
  const isSystems = valuesOf("User").length > 0 || valuesOf("WantedBy").includes("multi-user.target");
  return lines
    .flatMap(({ content, line }) => {
      const command = /^Exec(?:Start|Stop|Reload)\w* *= *[-@:+!]*(.*)/.exec(content)?.[1];
      return command
        ? new Shell(value, include, valuesOf("WorkingDirectory").at(-1) ?? "~").run(command, line).launches
        : [];
    })
    .map((launch) => ({ ...launch, isElsewhere: isSystems || undefined }));
}

/** A variable holds for the lines below it. A job starts in the home folder. */
export function findCronLaunches(table: string, include: Include): Launch[] {
  let value: CeilingValue;
  return linesOf(table).flatMap(({ content, line }) => {
    const command = /^(?:@\w+|[\d*]\S*(?:\s+\S+){4})\s+(.*)/.exec(content)?.[1]?.split(/(?<!\\)%/)[0];
    if (command === undefined) {
      value = SETTING.exec(content)?.[1] ?? value;
      return [];
    }
    // The system's tables name a user before the command.
    const user =
      /^(?!(?:cd|echo|env|sudo|nem|claude|exec|nice|nohup|npx|(?:ba|z)?sh)\b)[a-z_][\w-]*\s+(?=(?:cd|claude|nem|timeout|flock)\s|\/\S*bin\/|\w+=)/;
    const { launches } = new Shell(value, include, "~").run(command.replace(user, ""), line);
    return user.test(command) ? launches.map((launch) => ({ ...launch, isElsewhere: true as const })) : launches;
  });
}

/** `RUN` has the variables above it, and the container's command those of its whole stage. */
export function findDockerfileLaunches(dockerfile: string, include: Include): Launch[] {
  const launches: Launch[] = [];
  let stage: { value?: CeilingValue; hasProject?: boolean; words: Record<string, { source: string; line: number }> } = {
    words: {},
  };
  const run = (source: string, line: number): void => {
    for (const launch of new Shell(stage.value, include, stage.hasProject ? undefined : UNREADABLE).run(source, line)
      .launches)
      launches.push({ ...launch, line, isElsewhere: true });
  };
  const start = (): void => {
    const { ENTRYPOINT: entry, CMD: command } = stage.words;
    const named = /claude/.test(entry?.source ?? "") ? entry : command;
    // An entry script usually ends by running the command.
    if (named) run(`${named === entry ? entry.source : ""} ${command?.source ?? ""}`, named.line);
  };
  for (const { content, line } of linesOf(dockerfile)) {
    const [, word = "", rest = ""] = /^(\w+)\s+(.*)/.exec(content) ?? [];
    const [keyword, words] = [word.toUpperCase(), list(parseJson(rest)).map(text)];
    const source = words.length > 0 ? words.map(quoteForShell).join(" ") : rest.replace(/^(?:--\S+\s+)+/, "");
    if (keyword === "FROM") {
      start();
      stage = { words: {} };
    } else if (keyword === "ENV") stage.value = SETTING.exec(rest)?.[1]?.replace(/\$.*/, UNREADABLE) ?? stage.value;
    else if (keyword === "COPY") stage.hasProject ||= /^\.\/? +\S+$/.test(source);
    else if (keyword === "RUN") run(source, line);
    else if (keyword === "CMD" || keyword === "ENTRYPOINT") stage.words[keyword] = { source, line };
  }
  start();
  return launches;
}
