import { join } from "node:path";
import { preferExisting } from "../../platform/app-folders.js";
import type { Source } from "../source.js";
import { transcript } from "./transcript.js";

const TRANSCRIPT = /[\\/](?:sessions|session-sqlite-import-archive)[\\/].*\.jsonl(?:\.(?:deleted|reset)\.[^\\/]*)?$/;
const SIDE_FILE = /\.(?:trajectory|checkpoint\.[^\\/]*)\.jsonl(?:\.[^\\/]*)?$/;

export const openclaw: Source = {
  name: "openclaw",
  label: "OpenClaw",
  gives: ["causes", "interrupts"],
  verified: "run",
  places({ home, variables }) {
    const usual = [".openclaw", ".clawdbot", ".moltbot"].map((name) => join(variables.OPENCLAW_HOME || home, name));
    return (variables.OPENCLAW_STATE_DIR ? [variables.OPENCLAW_STATE_DIR] : preferExisting(usual)).map((folder) => ({
      path: join(folder, "agents"),
      keeps: (path) => /[\\/]openclaw-agent\.sqlite$/.test(path) || (TRANSCRIPT.test(path) && !SIDE_FILE.test(path)),
      // Beside its database, OpenClaw keeps the homes of the agents that it drives.
      enters: (path) =>
        !/[\\/]agent[\\/](?!session-sqlite)[^\\/]+$/.test(path.slice(folder.length + "/agents/".length)),
    }));
  },
  isSideFile: (path) => SIDE_FILE.test(path),
  formats: [transcript],
};
