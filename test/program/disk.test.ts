import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { Random } from "../../fixtures/random.js";
import { syntheticChat } from "../../fixtures/synthetic.js";
import { claude, machine, NODE, PROGRAM } from "../support/machine.js";

describe("a store that cannot be used", () => {
  test("on a full disk is named, and loses nothing", async () => {
    const home = machine(claude().turn(0, 5));
    await home.text("import");
    const random = new Random(1);
    home.save(
      ...Array.from({ length: 100 }, (_, index) => syntheticChat(random, { startMs: 1.77e12 + index, turns: 15 })),
    );
    // A limit on the size of files fails a write just as a full disk does, and needs no privileges.
    const limited = ["-c", `trap "" XFSZ; ulimit -f 256; exec "$@"`, "sh", NODE, PROGRAM, "import"];
    const { status, stderr } = spawnSync("sh", limited, { env: home.env, encoding: "utf8" });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^nem: .*disk is full.*Free some space/)]);
    expect((await home.total("--no-sync")).chats).toBe(1);
    expect((await home.total()).chats).toBe(101);
  });

  test("in a read-only folder names the way out", () => {
    const home = machine();
    const folder = home.write("locked/keep", "").replace(/keep$/, "");
    fs.chmodSync(folder, 0o500);
    onTestFinished(() => fs.chmodSync(folder, 0o700));
    // Root can write anywhere, until it gives that up.
    const asUser = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override"] : [];
    const [program, ...args] = [...asUser, NODE, PROGRAM, "stats"];
    const { status, stderr } = spawnSync(program, args, { env: { ...home.env, NEM_HOME: folder }, encoding: "utf8" });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/permission denied.*set NEM_HOME/)]);
  });
});
