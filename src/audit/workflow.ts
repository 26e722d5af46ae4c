/** Finds the launches in CI workflows: GitHub Actions, GitLab, CircleCI, Azure Pipelines and others of that shape. */

import { type Document, isAlias, isMap, isScalar, isSeq, parseAllDocuments, type Scalar, type YAMLMap } from "yaml";
import { CEILING_VARIABLE } from "../sources/claude-code/wait-ceiling.js";
import { type CeilingValue, type Launch, lineAt, REPOSITORY_ROOT, UNREADABLE } from "./launch.js";
import { findPowerShellLaunches } from "./powershell.js";
import { type Include, Shell } from "./shell.js";

/**
 * The keys under which CI systems list environment variables. If one YAML map sets the ceiling under several, the last
 * in this list wins.
 */
const ENVIRONMENT_KEYS = ["variables", "environment", "env"];
/** The keys whose value is a script, or a list of scripts. */
const SCRIPT_KEY = /^(?:run|script|before_script|after_script|commands?|bash|pwsh|powershell)$/;
const CLAUDE_ACTION = /^anthropics\/claude-code(?:-base)?-action\b/;
/** A step sets a variable for the later steps of its job by appending it to `$GITHUB_ENV` or `$BASH_ENV`. */
const SETS_FOR_LATER_STEPS = new RegExp(
  String.raw`^[^#\n]*\b${CEILING_VARIABLE}=["']?([^\s"'>]*).*(?:GITHUB|BASH)_ENV`,
  "m",
);

export function findWorkflowLaunches(yaml: string, include: Include): Launch[] {
  const launches = parseAllDocuments(yaml, { uniqueKeys: false }).flatMap((document) =>
    new WorkflowReader(yaml, document, include).read(),
  );
  return launches.map((launch) => ({ ...launch, isElsewhere: true }));
}

/** What a node of the workflow inherits from the nodes around it. */
type Inherited = { readonly ceiling?: CeilingValue; readonly folder?: string | undefined };

/** Walks one YAML document. It knows no CI system's schema, and reads every map as if it might be a step. */
class WorkflowReader {
  private readonly launches: Launch[] = [];

  constructor(
    private readonly yaml: string,
    private readonly document: Document,
    private readonly include: Include,
  ) {}

  read(): Launch[] {
    this.visit(this.document.contents, {});
    return this.launches;
  }

  /** Returns the ceiling that the node sets for the steps after it, if any. */
  private visit(node: unknown, inherited: Inherited): CeilingValue {
    if (isMap(node)) return this.visitMap(node, inherited);
    if (isSeq(node)) {
      let { ceiling } = inherited;
      for (const step of node.items) ceiling = this.visit(step, { ...inherited, ceiling }) ?? ceiling;
    }
    return undefined;
  }

  private visitMap(map: YAMLMap, inherited: Inherited): CeilingValue {
    const ceiling = this.readCeiling(map) ?? inherited.ceiling;
    const folder = readWorkingFolder(map) ?? inherited.folder;
    // One shell is used for the whole map, because GitLab runs a job's `before_script` and `script` in the same shell.
    const shell = new Shell(ceiling, this.include, folder);
    let ceilingForLaterSteps: CeilingValue;

    for (const { key, value } of map.items) {
      const name = isScalar(key) ? String(key.value) : "";
      if (name === "uses" && isScalar(value) && CLAUDE_ACTION.test(String(value.value))) {
        this.launches.push({ line: this.findFirstLine(value), value: ceiling });
      }
      if (!SCRIPT_KEY.test(name) || isMap(value)) {
        ceilingForLaterSteps = this.visit(value, { ceiling, folder }) ?? ceilingForLaterSteps;
        continue;
      }
      const isPowerShell = /pwsh|powershell/.test(`${name} ${map.get("shell")}`);
      const scripts = isSeq(value) ? value.items : [value];
      for (const script of scripts) {
        if (!isScalar(script)) continue;
        const source = hideExpressions(String(script.value));
        const line = this.findFirstLine(script);
        ceilingForLaterSteps = SETS_FOR_LATER_STEPS.exec(source)?.[1] ?? ceilingForLaterSteps;
        // The script is padded with empty lines, so that its line numbers match those of the workflow file.
        if (isPowerShell) this.launches.push(...findPowerShellLaunches("\n".repeat(line - 1) + source, ceiling));
        else shell.run(source, line);
      }
    }
    this.launches.push(...shell.launches);
    return ceilingForLaterSteps;
  }

  private readCeiling(map: YAMLMap): CeilingValue {
    const environments = ENVIRONMENT_KEYS.map((key) => this.resolveAlias(map.get(key, true)));
    const environment = environments.findLast((node) => isMap(node) && node.has(CEILING_VARIABLE));
    return isMap(environment) ? hideExpressions(String(environment.get(CEILING_VARIABLE))) : undefined;
  }

  private resolveAlias(node: unknown): unknown {
    return isAlias(node) ? node.resolve(this.document) : node;
  }

  /** The line of the file on which a script starts. A YAML block's text starts on the line after its `|` or `>`. */
  private findFirstLine(script: Scalar): number {
    const line = lineAt(this.yaml, script.range?.[0] ?? 0);
    return script.type?.startsWith("BLOCK") ? line + 1 : line;
  }
}

function readWorkingFolder(map: YAMLMap): string | undefined {
  const folder = map.get("working-directory") ?? map.getIn(["defaults", "run", "working-directory"]);
  if (typeof folder !== "string") return undefined;
  return hideExpressions(folder.replace(/\$\{\{ *github\.workspace *\}\}/, REPOSITORY_ROOT));
}

/** Replaces each `${{ … }}` expression with `UNREADABLE`, since its value is known only when the workflow runs. */
function hideExpressions(text: string): string {
  return text.replace(/\$\{\{.*?\}\}/g, UNREADABLE);
}
