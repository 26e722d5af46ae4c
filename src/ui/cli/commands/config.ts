import { type ConfigAnswer, configure } from "../../../app/config-edit.js";
import { list } from "../../../core/fields.js";
import { renderConfig } from "../../render/config.js";
import { toJson } from "../../render/text.js";
import { command } from "../command.js";
import { JSON_OPTION } from "../present.js";

export default command(configure, {
  options: JSON_OPTION,
  examples: {
    "nem config": "List every setting",
    "nem config notify_url https://ntfy.sh/TOPIC": "Get notices on your phone",
    "nem config clients.Acme api ~/acme": "Name a client's projects",
    "nem config round --unset": "Go back to the default",
  },
  async run(context, args) {
    // The program has put the key and the values after `--`.
    const [key = args.key, ...value] = list(args["--"]).map(String);
    const answer = await configure.run(context, { key, value: [...(args.value ?? []), ...value], unset: args.unset });
    context.print(args.json ? toJson(selectData(answer)) : renderConfig(answer, context.terminal(), context.home));
  },
});

function selectData(answer: ConfigAnswer): object {
  if (answer.kind === "list") return { path: answer.path, settings: answer.settings };
  return answer.kind === "unknown-removed" ? { key: answer.key, value: null } : answer.setting;
}
