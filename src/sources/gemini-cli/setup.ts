import { join } from "node:path";
import { hooksOn } from "../setup/hook-settings.js";
import { hooksInSettings } from "../setup/hooks-only.js";

export default hooksInSettings(
  {
    source: "gemini-cli",
    home: ({ home, variables }) => join(variables.GEMINI_CLI_HOME || home, ".gemini"),
    file: "settings.json",
  },
  {
    hooks: hooksOn("BeforeAgent BeforeTool AfterTool Notification AfterAgent SessionEnd"),
    offSwitch: { place: ["hooksConfig", "enabled"], value: false },
  },
);
