/** CI workflows: GitHub Actions, GitLab, CircleCI, Azure Pipelines and others of that shape. */

import { isAlias, isMap, isScalar, isSeq, parseAllDocuments, type Scalar, type YAMLMap } from "yaml";
import { CEILING_VARIABLE } from "../sources/claude-code/wait-ceiling.js";
import { type CeilingValue, type Launch, lineAt, ROOT, UNREADABLE } from "./launch.js";
import { findPowerShellLaunches } from "./powershell.js";
import { type Include, Shell } from "./shell.js";

const ENVIRONMENTS = ["variables", "environment", "env"];
const SCRIPTS = /^(?:run|script|before_script|after_script|commands?|bash|pwsh|powershell)$/;
/** A step hands a variable to the later steps of its job by appending it to this file. */
const HANDED_ON = new RegExp(String.raw`^[^#\n]*\b${CEILING_VARIABLE}=["']?([^\s"'>]*).*(?:GITHUB|BASH)_ENV`, "m");

export function findWorkflowLaunches(yaml: string, include: Include): Launch[] {
  const launches: Launch[] = [];
  for (const document of parseAllDocuments(yaml, { uniqueKeys: false })) {
    const resolved = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);
    const valueIn = (map: YAMLMap): CeilingValue => {
      const found = ENVIRONMENTS.map((key) => resolved(map.get(key, true))).findLast(
        (env) => isMap(env) && env.has(CEILING_VARIABLE),
      );
      return isMap(found) ? withoutExpressions(String(found.get(CEILING_VARIABLE))) : undefined;
    };

    /** Returns what the node hands on to later steps. */
    const visit = (node: unknown, inherited: CeilingValue, above?: string): CeilingValue => {
      if (isSeq(node)) {
        node.items.reduce((value: CeilingValue, item) => visit(item, value, above) ?? value, inherited);
        return undefined;
      }
      if (!isMap(node)) return undefined;
      const value = valueIn(node) ?? inherited;
      const own = node.get("working-directory") ?? node.getIn(["defaults", "run", "working-directory"]);
      const folder =
        typeof own === "string" ? withoutExpressions(own.replace(/\$\{\{ *github\.workspace *\}\}/, ROOT)) : above;
      // GitLab runs a job's lists of commands in one shell.
      const shell = new Shell(value, include, folder);
      let handedOn: CeilingValue;
      for (const { key, value: child } of node.items) {
        const name = isScalar(key) ? String(key.value) : "";
        if (
          name === "uses" &&
          isScalar(child) &&
          /^anthropics\/claude-code(?:-base)?-action\b/.test(String(child.value))
        ) {
          launches.push({ line: firstLineOf(child, yaml), value });
        }
        if (!SCRIPTS.test(name) || isMap(child)) {
          handedOn = visit(child, value, folder) ?? handedOn;
          continue;
        }
        for (const script of (isSeq(child) ? child.items : [child]).filter((item) => isScalar(item))) {
          const [source, line] = [withoutExpressions(String(script.value)), firstLineOf(script, yaml)];
          handedOn = HANDED_ON.exec(source)?.[1] ?? handedOn;
          if (!/pwsh|powershell/.test(`${name} ${node.get("shell")}`)) shell.run(source, line);
          else launches.push(...findPowerShellLaunches("\n".repeat(line - 1) + source, value));
        }
      }
      launches.push(...shell.launches);
      return handedOn;
    };
    visit(document.contents, undefined);
  }
  return launches.map((launch) => ({ ...launch, isElsewhere: true }));
}

function withoutExpressions(text: string): string {
  return text.replace(/\$\{\{.*?\}\}/g, UNREADABLE);
}

/** A block's text starts on the line after its `|` or `>`. */
function firstLineOf(script: Scalar, yaml: string): number {
  return lineAt(yaml, script.range?.[0] ?? 0) + (script.type?.startsWith("BLOCK") ? 1 : 0);
}
