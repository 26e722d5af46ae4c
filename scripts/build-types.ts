/**
 * Writes the type declarations that the library's entry reaches. None may import a package, since the library's users
 * have none of nem's.
 */

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, posix, relative, resolve } from "node:path";
import ts from "typescript";

const OUT = "dist/types";

const { config } = ts.readConfigFile("tsconfig.types.json", ts.sys.readFile);
const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, resolve("."));
const declarations = new Map<string, string>();
const { diagnostics } = ts.createProgram(fileNames, options).emit(undefined, (path, text) => {
  declarations.set(relative(".", path).replaceAll("\\", "/"), text);
});
const [problem] = diagnostics;
if (problem)
  throw new Error(`${problem.file?.fileName}: ${ts.flattenDiagnosticMessageText(problem.messageText, "\n")}`);

// The loop also visits the paths that it adds.
const reached = new Set([`${OUT}/src/index.d.ts`]);
for (const path of reached) {
  const text = declarations.get(path);
  if (text === undefined) throw new Error(`${path} was not emitted`);
  const { importedFiles, typeReferenceDirectives } = ts.preProcessFile(text);
  for (const { fileName } of [...importedFiles, ...typeReferenceDirectives]) {
    if (!fileName.startsWith(".")) throw new Error(`${path} needs ${fileName}, which users of the library do not have`);
    reached.add(posix.join(dirname(path), fileName.replace(/\.js$/, ".d.ts")));
  }
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
