import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { expect, test } from "vitest";
import { findLastingNode, isInPackageCache } from "../../../src/platform/files/lasting-paths.js";
import { machine } from "../../support/machine.js";

const BREW = "brew/Cellar/node@22/22.1.0_1";
const FNM = "fnm/node-versions/v22.1.0/installation";
const NVM = ".nvm/versions/node/v22.1.0";
const MISE = "mise/installs/node/22.1.0";
const VOLTA = ".volta/tools/image/node/22.1.0";

// Each row: the folder of Node, links to that folder, the folders whose `bin` is on the PATH, and the one to choose.
test.each([
  ["Homebrew's link", BREW, ["brew/linked", "brew/opt/node@22"], [BREW, "brew/linked"], "brew/linked"],
  ["Homebrew's keg", BREW, ["brew/opt/node@22"], [BREW], "brew/opt/node@22"],
  [
    "fnm's default",
    FNM,
    ["fnm_multishells/7_1", "fnm/aliases/default"],
    ["fnm_multishells/7_1"],
    "fnm/aliases/default",
  ],
  ["no link of one shell", FNM, ["fnm_multishells/7_1"], ["fnm_multishells/7_1"], FNM],
  ["nvm's current", NVM, [".nvm/current"], [NVM], ".nvm/current"],
  ["nvm's release, which has no link", NVM, [], [NVM, "other"], NVM],
  ["mise's major", MISE, ["mise/installs/node/22", "mise/installs/node/latest"], [MISE], "mise/installs/node/22"],
  ["Volta's image, and not its shim", VOLTA, [], ["other", VOLTA], VOLTA],
  ["a path that needs no link", "usr", ["merged"], ["merged", "usr"], "usr"],
])("the path to Node is %s", (_, real, links, searched, chosen) => {
  const home = machine();
  const node = home.write(`${real}/bin/node`, "");
  home.write("other/bin/node", "");
  for (const link of links) {
    mkdirSync(dirname(home.path(link)), { recursive: true });
    symlinkSync(home.path(real), home.path(link));
  }
  const searchPath = searched.map((folder) => home.path(`${folder}/bin`)).join(delimiter);
  expect(findLastingNode(node, searchPath)).toBe(home.path(`${chosen}/bin/node`));
});

test.each([
  ["/home/a/.npm/_npx/01ab/node_modules/nem-timing/dist/nem.cjs", true],
  ["C:\\Users\\a\\AppData\\Local\\npm-cache\\_npx\\01ab\\node_modules\\nem-timing\\dist\\nem.cjs", true],
  ["/home/a/.cache/pnpm/dlx/01ab/node_modules/nem-timing/dist/nem.cjs", true],
  ["/tmp/bunx-501-nem-timing@latest/node_modules/nem-timing/dist/nem.cjs", true],
  ["/usr/lib/node_modules/nem-timing/dist/nem.cjs", false],
])("whether %s lies in a cache: %s", (path, isCached) => {
  expect(isInPackageCache(path)).toBe(isCached);
});
