import { type ConfigAnswer, configure } from "../../../app/config-edit.js";
import { list } from "../../../core/fields.js";
import { renderConfig } from "../../render/config.js";
import { toJson } from "../../render/text.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION } from "../present.js";

export default defineCommand(configure, {
  options: JSON_OPTION,
  examples: {
    "nem config": "List every setting",
    "nem config notify_url URL": "Get notices on your phone",
    "nem config notify_command -- tell -u": "After --, every word is a value",
    "nem config clients.Acme api ~/acme": "Name a client's projects",
    "nem config round --unset": "Go back to the default",
  },
  async run(context, args) {
    // The key and the values are after `--`, unless an option came before the command's name.
    const [key, ...value] = [args.key ?? [], args.value ?? [], list(args["--"])].flat().map(String);
    const answer = await configure.run(context, { key, value, unset: args.unset });
    context.print(args.json ? toJson(selectData(answer)) : renderConfig(answer, context.terminal(), context.home));
  },
});

function selectData(answer: ConfigAnswer): object {
  if (answer.kind === "list") return { path: answer.path, settings: answer.settings };
  return answer.kind === "unknown-removed" ? { key: answer.key, value: null } : answer.setting;
}
