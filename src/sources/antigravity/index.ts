import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Source } from "../source.js";
import { transcript } from "./transcript.js";

/** The full file is the same conversation, with its texts uncut. */
function keeps(path: string): boolean {
  return (
    /[\\/]transcript\.jsonl$/.test(path) ||
    (/[\\/]transcript_full\.jsonl$/.test(path) && !existsSync(path.replace(/_full(?=\.jsonl$)/, "")))
  );
}

export const antigravity: Source = {
  name: "antigravity",
  label: "Antigravity",
  gives: ["causes", "subagents"],
  verified: "files",
  places: ({ home }) =>
    ["antigravity-cli", "antigravity", "antigravity-ide"].map((app) => ({
      path: join(home, ".gemini", app, "brain"),
      keeps,
    })),
  formats: [transcript],
};
