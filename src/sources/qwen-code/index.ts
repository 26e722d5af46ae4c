import { isAbsolute, join } from "node:path";
import { fields, parseFields, text } from "../../core/fields.js";
import { expandHome } from "../../platform/environment.js";
import { readTextOrEmpty } from "../../platform/side-file.js";
import type { Source } from "../source.js";
import { qwenHome } from "./home.js";
import { transcript } from "./transcript.js";

export const qwenCode: Source = {
  name: "qwen-code",
  label: "Qwen Code",
  gives: ["causes", "interrupts", "questions", "subagents", "branch", "title"],
  verified: "run",
  places(environment) {
    const home = qwenHome(environment);
    const { runtimeOutputDir } = fields(parseFields(readTextOrEmpty(join(home, "settings.json"))).advanced);
    const moved = environment.variables.QWEN_RUNTIME_DIR || text(runtimeOutputDir);
    const expanded = expandHome(moved, environment.home);
    return [...new Set([isAbsolute(expanded) ? expanded : home, home])].map((folder) => ({
      path: join(folder, "projects"),
      keeps: (path) => /[\\/](?:chats|subagents)[\\/].*\.jsonl$/.test(path),
    }));
  },
  setup: () => import("./setup.js"),
  resumeCommand: (chat) => ["qwen", "--resume", chat],
  formats: [transcript],
};
