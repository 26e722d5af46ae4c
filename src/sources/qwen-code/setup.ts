/** Sets up Qwen Code, which gets only hooks. */

import { hooksOn, setUpHooksInSettings } from "../setup/hook-settings.js";
import { qwenHome } from "./home.js";

export default setUpHooksInSettings(
  { source: "qwen-code", home: qwenHome, file: "settings.json" },
  {
    hooks: hooksOn(
      "UserPromptSubmit PermissionRequest PreToolUse PostToolUse PostToolUseFailure Stop StopFailure SessionEnd",
    ),
    offSwitch: { place: ["disableAllHooks"], value: true },
    onWindows: { shell: "powershell" },
  },
);
