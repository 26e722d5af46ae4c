import { isAbsolute, join } from "node:path";
import { fields, parseJson, text } from "../../core/fields.js";
import { sideText } from "../../platform/side-file.js";
import type { Source } from "../source.js";
import { transcript } from "./transcript.js";

export const pi: Source = {
  name: "pi",
  label: "pi",
  places({ home, variables }) {
    const expanded = (path: string): string => path.replace(/^~(?=$|[\\/])/, () => home);
    const agent = expanded(variables.PI_CODING_AGENT_DIR || join(home, ".pi", "agent"));
    const { sessionDir } = fields(parseJson(sideText(join(agent, "settings.json"))));
    // A relative folder lies in each project, where only `nem import` can find it.
    const chosen = [text(variables.PI_CODING_AGENT_SESSION_DIR), text(sessionDir)]
      .map(expanded)
      .filter((path) => isAbsolute(path));
    return [...new Set([...chosen, join(agent, "sessions")])].map((path) => ({
      path,
      keeps: (file) => file.endsWith(".jsonl"),
    }));
  },
  resumeCommand: (chat) => ["pi", "--session", chat],
  formats: [transcript],
};
