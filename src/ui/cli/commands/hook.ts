import { buffer } from "node:stream/consumers";
import { runHook } from "../../../app/live/hook.js";
import { command } from "../command.js";

export default command(
  { name: "hook", summary: "Record what an agent's hook reports (`nem setup` installs it)", options: {} },
  {
    options: {},
    examples: { "nem hook < payload.json": "Prints nothing, and always exits 0" },
    run: (context) => runHook(context, () => buffer(context.streams.stdin)),
  },
);
