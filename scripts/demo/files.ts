/** The demo's files: three made-up working weeks, their nightly runs, and the chats that are open at the end. */
import { basename } from "node:path";
import { Random } from "../../fixtures/random.js";
import { nightlyRuns } from "./nightly-runs.js";
import { openChats } from "./open-chats.js";
import { addTokens } from "./tokens.js";
import { workingDays } from "./working-days.js";

export const DEMO_FOLDER = "fixtures/demo";

export function buildDemoFiles(): { name: string; text: string }[] {
  const transcripts = [...workingDays(new Random(9)), ...nightlyRuns(new Random(10)), ...openChats()];
  const random = new Random(11);
  for (const transcript of transcripts) addTokens(random, transcript);
  return transcripts.map(({ id, path, text }) => ({
    // A subagent has its chat's id.
    name: path.includes("/subagents/") ? basename(path) : `${id.slice(0, 8)}.jsonl`,
    text,
  }));
}
