/** Files that hold pieces of shell: Makefiles and package scripts. Each piece runs in a shell of its own, in the file's folder. */

import { findNodeAtLocation, parseTree } from "jsonc-parser";
import { CEILING_VARIABLE } from "../sources/claude-code/wait-ceiling.js";
import { type Launch, lineAt, SCRIPT_FOLDER, UNREADABLE } from "./launch.js";
import { type Include, Shell } from "./shell.js";

export function findPackageLaunches(json: string, include: Include): Launch[] {
  const root = parseTree(json);
  const scripts = (root && findNodeAtLocation(root, ["scripts"])?.children) ?? [];
  return scripts.flatMap(({ children: [, script] = [] }) => {
    if (typeof script?.value !== "string") return [];
    const line = lineAt(json, script.offset);
    return new Shell(undefined, include, SCRIPT_FOLDER)
      .run(script.value)
      .launches.map((launch) => ({ ...launch, line }));
  });
}

const ASSIGNMENT = /^(?:([^:=#]+): *)?((?:(?:export|override) +)*)([\w.-]+) *([:?+]*)= *([^#]*)/;

/** make reads the whole file before it runs anything, so an `export` counts wherever it stands. */
export function findMakefileLaunches(makefile: string, include: Include): Launch[] {
  const variables = new Map<string, string>();
  const byTarget = new Map<string, { value: string; exported: boolean }>();
  const recipes: { targets: string[]; line: number; source: string }[] = [];
  const [isOneShell, exportsAll] = [
    /^\.ONESHELL *:/m.test(makefile),
    /^(?:\.EXPORT_ALL_VARIABLES *:|export *$)/m.test(makefile),
  ];
  let exported = exportsAll;
  let targets: string[] = [];
  for (const { 0: text, index } of makefile.matchAll(/^(?:.*\\\n)*.+/gm)) {
    const [assignment, target, keywords = "", name = "", operator, value = ""] =
      ASSIGNMENT.exec(text.replaceAll("\\\n", " ")) ?? [];
    if (text.startsWith("\t")) {
      const [last, line, source] = [recipes.at(-1), lineAt(makefile, index), text.replace(/^[\s@+-]+/, "")];
      if (!isOneShell || last?.targets !== targets) recipes.push({ targets, line, source });
      else last.source += "\n".repeat(line - last.line - last.source.split("\n").length + 1) + source;
    } else if (assignment && target) {
      const setting = { value: value.trim(), exported: keywords.includes("export") };
      if (name === CEILING_VARIABLE) for (const one of target.trim().split(/\s+/)) byTarget.set(one, setting);
    } else if (assignment) {
      const old = variables.get(name);
      variables.set(
        name,
        operator === "+" ? `${old ?? ""} ${value.trim()}` : ((operator === "?" ? old : undefined) ?? value.trim()),
      );
      exported ||= name === CEILING_VARIABLE && keywords.includes("export");
    } else if (new RegExp(`^(?:un)?export [^#]*\\b${CEILING_VARIABLE}\\b`).test(text))
      exported = text.startsWith("export");
    else if (/^[^#:]+:/.test(text)) targets = text.slice(0, text.indexOf(":")).split(/\s+/);
  }

  const expanded = (text: string, depth = 0): string =>
    text.replace(/\$(?:\$|[({]([\w.-]+)[)}])/g, (_, name?: string) =>
      name === undefined
        ? "$"
        : depth < 4 && text.length < 10_000
          ? expanded(variables.get(name) ?? UNREADABLE, depth + 1)
          : UNREADABLE,
    );
  return recipes.flatMap(({ targets, line, source }) => {
    const own = targets
      .map((target) => byTarget.get(target))
      .find((setting) => setting?.exported || (setting && exported));
    const value = own?.value ?? (exported ? variables.get(CEILING_VARIABLE) : undefined);
    return new Shell(value && expanded(value), include, SCRIPT_FOLDER).run(expanded(source), line).launches;
  });
}
