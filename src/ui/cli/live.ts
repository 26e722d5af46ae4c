import { run as hook } from "./commands/hook.js";
import { run as statusline } from "./commands/statusline.js";
import { contextOfProcess } from "./context.js";

const [command, , wrapped] = process.argv.slice(2);
void (command === "hook" ? hook(contextOfProcess()) : statusline(contextOfProcess(), wrapped));
