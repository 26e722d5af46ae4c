import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

type Manifest = { readonly name: string; readonly version: string; readonly license?: string };

/** The licence notices of every package that has a file among the bundled `files`. */
export function collectLicenceNotices(files: readonly string[]): string {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const notices = new Set([...folders].map(readNotice));
  return ["nem's bundles contain these packages.", ...[...notices].sort()].join(`\n\n${"-".repeat(80)}\n\n`);
}

function readNotice(folder: string): string {
  const { name, version, license }: Manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder)
    .filter((file) => /^(?:licen[cs]e|copying|notice|third.?party)/i.test(file))
    .map((file) => readFileSync(join(folder, file), "utf8").trim());
  if (texts.length === 0 && !license) throw new Error(`${name} states no licence, and so cannot be bundled`);
  const heading = license ? `${name} ${version} (${license})` : `${name} ${version}`;
  return [heading, ...texts].join("\n\n");
}
