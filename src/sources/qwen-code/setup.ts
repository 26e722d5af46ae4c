import { hooksOn } from "../setup/hook-settings.js";
import { hooksInSettings } from "../setup/hooks-only.js";
import { homeOf } from "./home.js";

export default hooksInSettings(
  { source: "qwen-code", home: homeOf, file: "settings.json" },
  {
    hooks: hooksOn(
      "UserPromptSubmit PermissionRequest PreToolUse PostToolUse PostToolUseFailure Stop StopFailure SessionEnd",
    ),
    offSwitch: { place: ["disableAllHooks"], value: true },
    onWindows: { shell: "powershell" },
  },
);
