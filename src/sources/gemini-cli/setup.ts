/** Sets up Gemini CLI, which gets only hooks. */

import { hooksOn, setUpHooksInSettings } from "../setup/hook-settings.js";
import type { AgentSetup } from "../setup/setup.js";
import { geminiHome, hasBeenStarted } from "./home.js";

const hooks = setUpHooksInSettings(
  { source: "gemini-cli", home: geminiHome, file: "settings.json" },
  {
    hooks: hooksOn("BeforeAgent BeforeTool AfterTool Notification AfterAgent SessionEnd"),
    offSwitch: { place: ["hooksConfig", "enabled"], value: false },
  },
);

export default {
  ...hooks,
  // Another program may have made Gemini CLI's folder, so the folder alone is no reason to write settings.
  plan: (setup) => (setup.undo || hasBeenStarted(setup.environment) ? hooks.plan(setup) : null),
} satisfies AgentSetup;
