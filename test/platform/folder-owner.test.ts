import { cpSync, readFileSync, rmSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { hasSpooled } from "../../src/app/ingest/spool.js";
import { followInBackground } from "../../src/app/live/background-follower.js";
import { readLoggedFailures } from "../../src/app/live/failure-log.js";
import { claimFolder, claimPath } from "../../src/platform/folder-owner.js";
import { isUnderNetworkMount, isWindowsShare } from "../../src/platform/network-folders.js";
import { openSqlite } from "../../src/platform/sqlite.js";
import { claude, machine } from "../support/machine.js";

const HOUR_MS = 3_600_000;
const DESK = { id: "id-1", boot: "boot-1", name: "desk", uptimeMs: HOUR_MS, nowMs: Date.UTC(2026, 2, 9) };

const onNetwork = (changes = {}) => ({ isOnNetwork: () => true, identify: () => ({ ...DESK, ...changes }) });

describe("a folder that one machine has claimed", () => {
  const renamed = { boot: "boot-2", name: "new", nowMs: DESK.nowMs + 2 * HOUR_MS };

  test.each([
    ["that machine", {}, true, undefined],
    ["it under a new name", { name: "new" }, true, undefined],
    ["its container", { id: "", name: "4f2a" }, true, undefined],
    ["it after a crash", { boot: "boot-2" }, true, undefined],
    ["it, restarted under a new name", renamed, false, undefined],
    ["what may be its clone, while the store is open", renamed, true, "desk"],
    ["a clone that ran beside it", { boot: "boot-2", name: "node-2" }, false, "desk"],
    ["another machine of the same name", { id: "id-2", boot: "boot-2" }, false, "desk"],
  ])("is opened or refused for %s", async (_, changes, isOpen, owner) => {
    const home = machine();
    home.write(isOpen ? "nem/nem.db-wal" : "nem/nem.db", "");
    expect(await claimFolder(home.store, onNetwork())).toBeUndefined();
    expect(await claimFolder(home.store, onNetwork(changes))).toBe(owner);
  });

  test("keeps up with its machine's name, and is not taken by a container", async () => {
    const home = machine();
    home.write("nem/nem.db-wal", "");
    for (const changes of [{}, { name: "new" }, { id: "", name: "4f2a" }])
      await claimFolder(home.store, onNetwork(changes));
    expect(await claimFolder(home.store, onNetwork({ boot: "boot-2", name: "new" }))).toBeUndefined();
  });
});

describe("a second machine", () => {
  /** This machine sees the folder as the file server would: local, and with a client's claim on it. */
  async function shareStore() {
    const home = machine(claude().turn(0, 60));
    await home.text("import");
    await claimFolder(home.store, onNetwork());
    return home;
  }

  test("leaves the store untouched, says what to do, and loses no run", async () => {
    const home = await shareStore();
    const before = readFileSync(home.store);
    expect(await home.run("stats")).toMatchObject({ status: 1, stderr: expect.stringMatching(/desk.*NEM_HOME/s) });
    expect((await home.run("run --name night -- false")).stderr).toContain("not in the store yet");
    expect(hasSpooled(home.path("nem"))).toBe(true);
    expect(readFileSync(home.store).equals(before)).toBe(true);

    rmSync(claimPath(home.store));
    expect(await home.text("runs")).toContain("night");
  });

  test("runs no follower, and logs why once", async () => {
    const home = await shareStore();
    await followInBackground(home.host());
    await followInBackground(home.host());
    expect(readLoggedFailures(home.path("nem"))).toEqual([expect.stringContaining("belongs to desk")]);
  });

  test("merges the store, with what is in its WAL, and leaves the WAL's index alone", async () => {
    const home = machine();
    await home.text("import");
    const owner = openSqlite(home.store);
    onTestFinished(() => void owner.close());
    owner.pragma("user_version");
    await home.save(claude().turn(0, 60)).text("import");
    await claimFolder(home.store, onNetwork());
    const index = readFileSync(`${home.store}-shm`);

    const second = machine();
    await second.text(["import", home.store]);
    expect(await second.turns()).toHaveLength(1);
    expect(readFileSync(`${home.store}-shm`).equals(index)).toBe(true);
  });

  test("can use a local copy of the folder", async () => {
    const home = await shareStore();
    const second = machine();
    cpSync(home.path("nem"), second.path("nem"), { recursive: true });
    expect(await second.turns()).toHaveLength(1);
  });
});

const MOUNTS = String.raw`/dev/sda1 / ext4 rw 0 0
auto /home autofs rw 0 0
nas:/home /home nfs4 rw 0 0
/dev/sdb1 /home/ada/disk xfs rw 0 0
me@nas: /mnt/my\040files fuse.sshfs rw 0 0
host /work virtiofs rw 0 0
//ada@nas/My%20Share on /Volumes/My Share (1) (smbfs, nodev, nosuid, mounted by ada)`;

test.each([
  ["/home/ada/nem", true],
  ["/homework", false],
  ["/home/ada/disk/nem", false],
  ["/mnt/my files", true],
  ["/work/nem", false],
  ["/Volumes/My Share (1)/nem", true],
])("whether %s is on a network", (path, expected) => {
  expect(isUnderNetworkMount(path, MOUNTS)).toBe(expected);
});

test("a share of Windows is on a network, and WSL is not", () => {
  const paths = ["\\\\nas\\ada", "C:\\ada", "\\\\wsl$\\Ubuntu", "\\\\?\\C:\\ada"];
  expect(paths.map(isWindowsShare)).toEqual([true, false, false, false]);
});
