import { join } from "node:path";
import type { Source } from "../source.js";
import { transcript } from "./transcript.js";

export const pi: Source = {
  name: "pi",
  label: "pi",
  places: ({ home, variables }) => [
    {
      path:
        variables.PI_CODING_AGENT_SESSION_DIR ||
        join(variables.PI_CODING_AGENT_DIR || join(home, ".pi", "agent"), "sessions"),
      keeps: (path) => path.endsWith(".jsonl"),
    },
  ],
  formats: [transcript],
};
