/**
 * Finds the launches in package scripts and Makefiles. Each script or recipe runs in a shell of its own, in the file's
 * folder.
 */

import { findNodeAtLocation, parseTree } from "jsonc-parser";
import { CEILING_VARIABLE } from "../sources/claude-code/wait-ceiling.js";
import { type CeilingValue, type Launch, lineAt, SCRIPT_FOLDER, UNREADABLE } from "./launch.js";
import { type Include, Shell } from "./shell.js";

export function findPackageLaunches(json: string, include: Include): Launch[] {
  const root = parseTree(json);
  const scripts = root && findNodeAtLocation(root, ["scripts"]);
  const launches: Launch[] = [];
  for (const property of scripts?.children ?? []) {
    const script = property.children?.[1];
    if (typeof script?.value !== "string") continue;
    const line = lineAt(json, script.offset);
    const shell = new Shell(undefined, include, SCRIPT_FOLDER).run(script.value);
    for (const launch of shell.launches) launches.push({ ...launch, line });
  }
  return launches;
}

/**
 * Finds the launches in a Makefile. `make` reads the whole file before it runs anything, so an assignment or an
 * `export` applies wherever it is in the file.
 */
export function findMakefileLaunches(text: string, include: Include): Launch[] {
  const makefile = parseMakefile(text);
  return makefile.recipes.flatMap(({ targets, line, source }) => {
    const ceiling = findRecipeCeiling(makefile, targets);
    const expandedCeiling = ceiling ? expandVariables(ceiling, makefile.variables) : ceiling;
    const shell = new Shell(expandedCeiling, include, SCRIPT_FOLDER);
    return shell.run(expandVariables(source, makefile.variables), line).launches;
  });
}

type Makefile = {
  readonly variables: Map<string, string>;
  /** Whether the ceiling's variable is exported to every recipe. */
  exportsCeiling: boolean;
  /** The ceilings that are set for one target, as in `target: NAME = value`. */
  readonly targetCeilings: Map<string, { readonly value: string; readonly exported: boolean }>;
  readonly recipes: Recipe[];
};

/** The commands that `make` passes to one shell. The recipes of one rule share the same `targets` array. */
type Recipe = { readonly targets: readonly string[]; readonly line: number; source: string };

/** A line, with the lines that continue it after a backslash. */
const LOGICAL_LINE = /^(?:.*\\\n)*.+/gm;
/** `[targets:] [export] [override] NAME [:?+]= value` */
const ASSIGNMENT =
  /^(?:(?<targets>[^:=#]+): *)?(?<keywords>(?:(?:export|override) +)*)(?<name>[\w.-]+) *(?<operator>[:?+]*)= *(?<value>[^#]*)/;
const EXPORT_OR_UNEXPORT = new RegExp(`^(?:un)?export [^#]*\\b${CEILING_VARIABLE}\\b`);
const RULE = /^[^#:]+:/;

function parseMakefile(text: string): Makefile {
  const isOneShell = /^\.ONESHELL *:/m.test(text);
  const exportsAll = /^(?:\.EXPORT_ALL_VARIABLES *:|export *$)/m.test(text);
  const makefile: Makefile = {
    variables: new Map(),
    exportsCeiling: exportsAll,
    targetCeilings: new Map(),
    recipes: [],
  };
  let targets: readonly string[] = [];
  for (const match of text.matchAll(LOGICAL_LINE)) {
    const [content] = match;
    if (content.startsWith("\t")) {
      const recipe = { targets, line: lineAt(text, match.index), source: content.replace(/^[\s@+-]+/, "") };
      addRecipe(makefile.recipes, recipe, isOneShell);
      continue;
    }
    const assignment = ASSIGNMENT.exec(content.replaceAll("\\\n", " "))?.groups;
    if (assignment) applyAssignment(makefile, assignment);
    else if (EXPORT_OR_UNEXPORT.test(content)) makefile.exportsCeiling = content.startsWith("export");
    else if (RULE.test(content)) targets = content.slice(0, content.indexOf(":")).split(/\s+/);
  }
  return makefile;
}

/** Under `.ONESHELL`, the lines of a rule are joined into one recipe, in which each keeps its line number. */
function addRecipe(recipes: Recipe[], recipe: Recipe, isOneShell: boolean): void {
  const previous = recipes.at(-1);
  if (!isOneShell || previous?.targets !== recipe.targets) {
    recipes.push(recipe);
    return;
  }
  const previousLastLine = previous.line + previous.source.split("\n").length - 1;
  previous.source += "\n".repeat(recipe.line - previousLastLine) + recipe.source;
}

/** `parts` are the named groups of `ASSIGNMENT`. */
function applyAssignment(makefile: Makefile, parts: Readonly<Record<string, string | undefined>>): void {
  const { targets, keywords = "", name = "", operator } = parts;
  const value = (parts.value ?? "").trim();
  const exported = keywords.includes("export");
  if (targets) {
    if (name !== CEILING_VARIABLE) return;
    for (const target of targets.trim().split(/\s+/)) makefile.targetCeilings.set(target, { value, exported });
    return;
  }
  const previous = makefile.variables.get(name);
  if (operator === "+") makefile.variables.set(name, `${previous ?? ""} ${value}`);
  else if (operator !== "?" || previous === undefined) makefile.variables.set(name, value);
  if (exported && name === CEILING_VARIABLE) makefile.exportsCeiling = true;
}

/**
 * The ceiling that a recipe's shell gets. A target-specific value overrides the file's, and either applies only if it
 * is exported.
 */
function findRecipeCeiling(makefile: Makefile, targets: readonly string[]): CeilingValue {
  for (const target of targets) {
    const own = makefile.targetCeilings.get(target);
    if (own && (own.exported || makefile.exportsCeiling)) return own.value;
  }
  return makefile.exportsCeiling ? makefile.variables.get(CEILING_VARIABLE) : undefined;
}

/** Two bounds on the work for variables that refer to themselves or to each other. */
const DEEPEST_EXPANSION = 4;
const LONGEST_EXPANDED_TEXT = 10_000;

/** Replaces `$(NAME)` and `${NAME}` with the variable's value, and `$$` with `$`. */
function expandVariables(text: string, variables: ReadonlyMap<string, string>, depth = 0): string {
  const mayExpand = depth < DEEPEST_EXPANSION && text.length < LONGEST_EXPANDED_TEXT;
  return text.replace(/\$(?:\$|[({]([\w.-]+)[)}])/g, (_, name?: string) => {
    if (name === undefined) return "$";
    return mayExpand ? expandVariables(variables.get(name) ?? UNREADABLE, variables, depth + 1) : UNREADABLE;
  });
}
