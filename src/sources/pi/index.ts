import { isAbsolute, join } from "node:path";
import { fields, parseJson, text } from "../../core/fields.js";
import { expandHome } from "../../platform/environment.js";
import { readTextOrEmpty } from "../../platform/side-file.js";
import type { Source } from "../source.js";
import { piHome } from "./home.js";
import { piTranscript } from "./transcript.js";

export const pi: Source = {
  name: "pi",
  label: "pi",
  gives: ["causes", "interrupts", "title"],
  verified: "run",
  places(environment) {
    const [{ home, variables }, agent] = [environment, piHome(environment)];
    const { sessionDir } = fields(parseJson(readTextOrEmpty(join(agent, "settings.json"))));
    // A relative folder lies in each project, where only `nem import` can find it.
    const chosen = [text(variables.PI_CODING_AGENT_SESSION_DIR), text(sessionDir)]
      .map((path) => expandHome(path, home))
      .filter((path) => isAbsolute(path));
    return [...new Set([...chosen, join(agent, "sessions")])].map((path) => ({
      path,
      keeps: (file) => file.endsWith(".jsonl"),
    }));
  },
  setup: () => import("./setup.js"),
  resumeCommand: (chat) => ["pi", "--session", chat],
  formats: [piTranscript],
};
