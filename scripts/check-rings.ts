/**
 * tsx scripts/check-rings.ts FOLDER
 *
 * Fails if siblings anywhere below FOLDER, folders or files, import each other in a ring. Biome finds only cycles of
 * files, and so lets `a/one.ts` import from `b/` while `b/two.ts` imports from `a/`.
 */

import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import ts from "typescript";

/** For each file or folder, the siblings that it imports from, each with one import as an example. */
type Graph = Map<string, Map<string, string>>;

const [root] = process.argv.slice(2);
if (!root) throw new Error("usage: tsx scripts/check-rings.ts FOLDER");

const rings = findRings(buildGraph(root));
for (const examples of rings) {
  console.error(`Siblings in ${root} import each other in a ring. Move a declaration to break it:`);
  for (const example of examples) console.error(`  ${example}`);
}
if (rings.length > 0) process.exitCode = 1;

function buildGraph(folder: string): Graph {
  const graph: Graph = new Map();
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((path) => path.replaceAll("\\", "/"));
  for (const file of paths.filter((path) => /\.tsx?$/.test(path)).sort()) {
    for (const imported of listImports(folder, file)) {
      const siblings = findSiblings(file, imported);
      if (!siblings) continue;
      const edges = graph.get(siblings.from) ?? new Map<string, string>();
      edges.set(siblings.to, `${file} imports ${imported}`);
      graph.set(siblings.from, edges);
    }
  }
  return graph;
}

/** The paths inside `folder` that a file imports or exports from, also for types alone or with `import()`. */
function listImports(folder: string, file: string): string[] {
  const { importedFiles } = ts.preProcessFile(readFileSync(join(folder, file), "utf8"));
  const relative = importedFiles.map(({ fileName }) => fileName).filter((name) => name.startsWith("."));
  return relative.map((name) => posix.join(posix.dirname(file), name)).filter((path) => !path.startsWith("../"));
}

/** The two siblings at which two paths part. A file and a folder of the same name count as one. */
function findSiblings(fromPath: string, toPath: string): { from: string; to: string } | undefined {
  const split = (path: string): string[] => path.replace(/\.(?:tsx?|js)$/, "").split("/");
  const from = split(fromPath);
  const to = split(toPath);
  const depth = from.findIndex((part, index) => part !== to[index]);
  if (depth === -1 || depth >= to.length) return undefined;
  return { from: from.slice(0, depth + 1).join("/"), to: to.slice(0, depth + 1).join("/") };
}

/** Each ring, as the imports that form it. A depth-first search meets a ring when it comes back to its own path. */
function findRings(graph: Graph): string[][] {
  const found: string[][] = [];
  const finished = new Set<string>();
  const visit = (node: string, path: readonly string[], examples: readonly string[]): void => {
    if (finished.has(node)) return;
    if (path.includes(node)) {
      found.push(examples.slice(path.indexOf(node)));
      return;
    }
    for (const [next, example] of graph.get(node) ?? []) visit(next, [...path, node], [...examples, example]);
    finished.add(node);
  };
  for (const node of graph.keys()) visit(node, [], []);
  return found;
}
