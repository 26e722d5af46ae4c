/** Writes `fixtures/demo`: three made-up working weeks, their nightly runs, and the chats that are open at the end. */
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { Random } from "../fixtures/random.js";
import { nightlyRuns } from "./demo/nightly-runs.js";
import { openChats } from "./demo/open-chats.js";
import { addTokens } from "./demo/tokens.js";
import { workingDays } from "./demo/working-days.js";

const transcripts = [...workingDays(new Random(9)), ...nightlyRuns(new Random(10)), ...openChats()];
const random = new Random(11);
for (const transcript of transcripts) addTokens(random, transcript);

rmSync("fixtures/demo", { recursive: true, force: true });
mkdirSync("fixtures/demo");
for (const { id, path, text } of transcripts) {
  // A subagent has its chat's id.
  const name = path.includes("/subagents/") ? basename(path) : `${id.slice(0, 8)}.jsonl`;
  writeFileSync(`fixtures/demo/${name}`, text, { flag: "wx" });
}
