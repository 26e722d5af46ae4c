import { amount, type Fields, fields, list, scalar } from "../../core/fields.js";

const [WHOLE, SET, APPEND, DELETE] = [0, 1, 2, 3];

type Node = Record<string, unknown>;

/** The state that a log of changes leads to. A change to a place that does not exist is left out. */
export function replayChanges(changes: readonly Fields[]): Fields {
  let state: Fields = {};
  for (const { kind, k, v, i } of changes) {
    if (kind === WHOLE) state = fields(v);
    const path = list(k).map(scalar);
    const key = path.pop();
    const parent = path.reduce<unknown>(
      (node, step) => (isNode(node) && Object.hasOwn(node, step) ? node[step] : undefined),
      state,
    );
    if (key === undefined || !isNode(parent) || !canHold(parent, key)) continue;
    if (kind === SET) parent[key] = v;
    else if (kind === APPEND) parent[key] = list(parent[key]).slice(0, amount(i)).concat(list(v));
    else if (kind === DELETE) parent[key] = undefined;
  }
  return state;
}

function isNode(value: unknown): value is Node {
  return typeof value === "object" && value !== null;
}

function canHold(parent: Node, key: string): boolean {
  return Array.isArray(parent) ? Number(key) <= parent.length : key !== "__proto__";
}
