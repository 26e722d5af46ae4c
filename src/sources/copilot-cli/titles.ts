import { dirname, join } from "node:path";
import { flag, name, parseJson } from "../../core/fields.js";
import { readTextOrEmpty } from "../../platform/side-file.js";
import type { SideFacts } from "../source.js";

/** A chat's name is in `workspace.yaml`, formerly as its summary. A YAML parser would slow every hook for one scalar. */
export function titleBeside(events: string): SideFacts | undefined {
  if (!/[\\/]events\.jsonl$/.test(events)) return undefined;
  const yaml = readTextOrEmpty(join(dirname(events), "workspace.yaml"));
  const given = scalarOf(yaml, "name");
  return {
    title: given ?? scalarOf(yaml, "summary"),
    isTitleChosen: flag(given !== undefined && scalarOf(yaml, "user_named") === "true"),
  };
}

function scalarOf(yaml: string, key: string): string | undefined {
  const [, lines = ""] = new RegExp(String.raw`^${key}:(.*(?:\r?\n[ \t].*)*)`, "m").exec(yaml) ?? [];
  const value = lines
    .replace(/^ *[|>][+-]?\d?\s/, "")
    .replace(/\s+/g, " ")
    .trim();
  if (value.startsWith('"')) return name(parseJson(value));
  return name(
    value.startsWith("'") ? value.slice(1, -1).replaceAll("''", "'") : value.replace(/^(?:null|~)$| #.*/, ""),
  );
}
