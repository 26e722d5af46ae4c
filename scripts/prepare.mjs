/** npm's `prepare` step, which builds nem. It is plain JavaScript, since it must also run where tsx is missing. */

import { execSync } from "node:child_process";
import { createRequire } from "node:module";

const GLOBAL_FROM_GIT = `This npm cannot install nem globally from a git URL, and may have removed a nem that was installed before.
Your history and settings are untouched. With the same URL, run:
  npm pack URL && npm install -g ./nem-timing-${process.env.npm_package_version}.tgz`;

const MISSING_TOOLS = `nem cannot be built, since npm has not installed its development dependencies.
In the clone, run: npm ci --include=dev`;

if (isInstallInGitClone() && isGlobal()) {
  // npm 10 and 11 pass `--global` on to this install, which then links the temporary clone in the place of the global
  // package. Fetching the tools and building would only hide that: npm would report success, and delete the clone.
  fail(GLOBAL_FROM_GIT);
} else if (!hasBuildTools()) {
  fail(MISSING_TOOLS);
} else if (!isInstallInGitClone()) {
  execSync("npm run build", { stdio: "inherit" });
}

function fail(message) {
  console.error(message);
  process.exitCode = 1;
}

function hasBuildTools() {
  try {
    return Boolean(createRequire(import.meta.url).resolve("tsx"));
  } catch {
    // The caller says what to do.
    return false;
  }
}

/**
 * For a git URL, npm runs `npm install` in a clone and then packs the clone, and each of the two runs `prepare`. This
 * tells the first, whose build would be thrown away. If npm stops setting its variable, nem is merely built twice.
 */
function isInstallInGitClone() {
  return Boolean(process.env._PACOTE_NO_PREPARE_) && process.env.INIT_CWD === process.cwd();
}

function isGlobal() {
  return process.env.npm_config_global === "true" || process.env.npm_config_location === "global";
}
