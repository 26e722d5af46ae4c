import { expect, test } from "vitest";
import { nameProjects } from "../../src/core/projects.js";

const namesOf = (...paths) => paths.map((path) => nameProjects(paths, new Map()).get(path).name);

test("a project has the fewest last segments that tell it from its namesakes", () => {
  expect(namesOf("/a/x/api", "/b/x/api", "/b/y/api", "/api", "/b/web")).toEqual([
    "a/x/api",
    "b/x/api",
    "y/api",
    "/api",
    "web",
  ]);
});
