import { expect, test } from "vitest";
import { locationKey, nameProjects } from "../../src/core/projects.js";

function namesOf(...places) {
  const locations = places.map((place) => (typeof place === "string" ? { project: place } : place));
  const projects = nameProjects(locations, new Map());
  return locations.map((location) => projects.get(locationKey(location)).name);
}

test("a project has the fewest last segments that tell it from its namesakes", () => {
  expect(namesOf("/a/x/api", "/b/x/api", "/b/y/api", "/api", "/b/web")).toEqual([
    "a/x/api",
    "b/x/api",
    "y/api",
    "/api",
    "web",
  ]);
});

test("clones of one remote are one project, and namesakes with other remotes are not", () => {
  const clones = [
    { project: "/a/api", remote: 1 },
    { project: "/a/api-2", remote: 1 },
    { project: "/b/api", remote: 2 },
  ];
  expect(namesOf(...clones)).toEqual(["a/api", "a/api", "b/api"]);
});

test("a folder that has held two repositories joins neither", () => {
  const mounts = [1, 2].map((remote) => ({ project: "/workspace", remote }));
  expect(namesOf({ project: "/a/api", remote: 1 }, ...mounts)).toEqual(["api", "workspace", "workspace"]);
});
