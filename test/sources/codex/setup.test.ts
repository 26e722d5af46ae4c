import { existsSync, rmSync } from "node:fs";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { APPROVAL, CODEX_HOOKS, CONFIG, read } from "../../support/agent-settings.js";
import { machine, PROGRAM } from "../../support/machine.js";

const MODEL = 'model = "gpt"\n';
const DOCS = '# The manuals\n[mcp_servers.docs]\ncommand = "docs"\n';

function withConfig(toml) {
  const home = machine();
  home.write(CONFIG, toml);
  return home;
}

const change = (home, edit) => home.write(CONFIG, edit(read(home, CONFIG)));
const servers = (home) => parse(read(home, CONFIG)).mcp_servers ?? {};

describe("--undo", () => {
  test.each([
    ["nothing", ""],
    ["no final newline", 'model = "gpt"'],
    ["blank lines and a comment at the end", `${MODEL}\n# the end\n\n`],
    ["CRLF and a byte order mark", '\ufeffmodel = "gpt"\r\n'],
    ["a string that looks like nem's table", 'notes = """\n[mcp_servers.nem] # added by nem setup\nx = 1\n"""\n'],
    ["a server whose name starts alike", '[mcp_servers.nemo]\ncommand = "fish"\nargs = [\n  ["x"],\n]\n'],
  ])("gives back every byte of a config with %s", async (_, toml) => {
    const home = withConfig(toml);
    await home.text("setup --yes");
    expect(read(home, CONFIG)).toContain(PROGRAM);
    expect(await home.text("setup --yes")).toMatch(/^Nothing to change\.\n\nnem can tell you/);
    await home.text("setup --undo --yes");
    expect(read(home, CONFIG)).toBe(toml);
  });

  test.each([
    ["a comment in nem's table", (toml) => toml.replace("args =", "# mine\nargs ="), "# mine\n"],
    ["a comment after a key", (toml) => toml.replace('"mcp"]', '"mcp"] # "mine"'), '# "mine"\n'],
    ["a comment after nem's", (toml) => toml.replace("nem setup", "nem setup, ask Ann"), "#, ask Ann\n"],
    ["a comment on a tool's table", (toml) => `${toml}[mcp_servers.nem.tools.x] # ok\nnote = "a # b"\n`, "# ok\n"],
    [
      "keys that were appended to the file, as comments",
      (toml) => `${toml}\n# slow\ntimeout = 9\nenabled_tools = [\n"a",\n]\n`,
      '# slow\n# timeout = 9\n# enabled_tools = ["a"]\n',
    ],
  ])("keeps %s", async (_, edit, left) => {
    const home = withConfig(MODEL);
    await home.text("setup --yes");
    change(home, (toml) => `${edit(toml)}\n${DOCS}`);
    expect(await home.text("setup --yes")).toMatch(/^Nothing to change\.\n\nnem can tell you/);
    await home.text("setup --undo --yes");
    expect(read(home, CONFIG)).toBe(`${MODEL}${left}\n${DOCS}`);
  });

  test("removes a config that setup made", async () => {
    const home = withConfig("");
    rmSync(home.path(CONFIG));
    await home.text("setup --yes");
    await home.text("setup --undo --yes");
    expect(existsSync(home.path(CONFIG))).toBe(false);
  });

  test.each([
    ["a table that follows", (toml) => `${toml}\n${APPROVAL}\n${DOCS}`],
    ["a table further down", (toml) => `${toml}\n${DOCS}\n${APPROVAL}`],
    ["a table further up", (toml) => `${toml.replace(MODEL, `${MODEL}\n${APPROVAL}`)}\n${DOCS}`],
    ["quoted keys", (toml) => `${toml}\n  [ mcp_servers . "nem".'tools'.x ]\nenabled = true\n\n${DOCS}`],
    ["a lost comment", (toml) => `${toml.replace(/ # added.*/, "")}\n${DOCS}`],
  ])("removes all of nem's server, with %s, under either line ending", async (_, edit) => {
    for (const newline of ["\n", "\r\n"]) {
      const home = withConfig(MODEL);
      await home.text("setup --yes");
      change(home, (toml) => edit(toml).replaceAll("\n", newline));
      expect(await home.text("setup --yes")).toMatch(/^Nothing to change\.\n\nnem can tell you/);
      await home.text("setup --undo --yes");
      expect(read(home, CONFIG)).toBe(`${MODEL}\n${DOCS}`.replaceAll("\n", newline));
    }
  });
});

test.each([
  ["a command", '[mcp_servers.nem]\ncommand = "nem"\nargs = ["mcp"]\n'],
  ["the path of nem", `[mcp_servers.nem]\ncommand = "${process.execPath}"\nargs = ["${PROGRAM}", "mcp"]\n`],
  ["a URL, under nem's comment", '[mcp_servers.nem] # added by nem setup\nurl = "http://localhost:1"\n'],
])("a server of the user's own, with %s, stays with its tables", async (_, server) => {
  const home = withConfig(server + APPROVAL);
  for (const command of ["setup --yes", "setup --yes", "setup --undo --yes"]) {
    await home.text(command);
    expect(read(home, CONFIG)).toBe(server + APPROVAL);
  }
});

describe.each([
  ["a table", APPROVAL + DOCS],
  ["a table under a bare header", `[mcp_servers.nem]\n${APPROVAL}${DOCS}`],
  ["dotted keys", `mcp_servers.nem.tools.nem_estimate.approval_mode = "approve"\n${DOCS}`],
  ["braces", `[mcp_servers]\nnem = { tools.nem_estimate.approval_mode = "approve" }\n${DOCS}`],
  ["its parent's braces", 'mcp_servers = { docs.command = "docs", nem.tools.nem_estimate.approval_mode = "approve" }'],
])("an entry with no command, written as %s", (_, toml) => {
  test("is noticed by doctor, and repaired by setup", async () => {
    const home = withConfig(toml);
    expect((await home.json("doctor")).warnings).toEqual([expect.stringContaining("Codex cannot start")]);
    await home.text("setup --yes");
    expect(servers(home)).toMatchObject({
      docs: { command: "docs" },
      nem: { args: [PROGRAM, "mcp"], tools: { nem_estimate: { approval_mode: "approve" } } },
    });
    expect((await home.json("doctor")).warnings).toEqual([expect.stringContaining("never fired")]);
    await home.text("setup --undo --yes");
    expect(servers(home)).toEqual({ docs: { command: "docs" } });
  });

  test("is removed by --undo", async () => {
    const home = withConfig(toml);
    await home.text("setup --undo --yes");
    expect(servers(home)).toEqual({ docs: { command: "docs" } });
  });
});

test("a second setup moves the paths, and keeps the keys and variables that were added", async () => {
  const home = withConfig(
    '[mcp_servers.nem] # added by nem setup\ncommand = "/old/node"\nargs = [\n  "/old/nem.cjs",\n  "mcp",\n]\n' +
      'timeout = 9 # slow\n\n[mcp_servers.nem.env]\nNEM_HOME = "/old"\nTZ = "UTC"\n',
  );
  await home.text("setup --yes");
  expect(servers(home).nem).toMatchObject({ args: [PROGRAM, "mcp"], env: { NEM_HOME: home.env.NEM_HOME, TZ: "UTC" } });
  expect(read(home, CONFIG)).toContain("timeout = 9 # slow\n");
});

test("hooks that Codex would not load are left alone", async () => {
  const home = withConfig(MODEL);
  home.write(CODEX_HOOKS, '{"hooks": {},}');
  expect(await home.run("setup --yes")).toMatchObject({ status: 1, stderr: expect.stringContaining("trailing comma") });
});
