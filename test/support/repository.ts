import { execFileSync } from "node:child_process";

/** A real repository in a scratch home. `commit` gives the new short hash. */
export function repositoryIn(home, folder) {
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=Ann", "-c", "user.email=ann@example.com", ...args], {
      cwd: home.home,
      env: home.env,
      encoding: "utf8",
    }).trim();
  git("init", "-q", "-b", "main", folder);
  return {
    cwd: home.path(folder),
    commit(subject) {
      git("-C", folder, "commit", "-q", "--allow-empty", "-m", subject);
      return git("-C", folder, "rev-parse", "--short", "HEAD");
    },
  };
}
