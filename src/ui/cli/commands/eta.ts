/** `nem eta write` and `nem eta show`. */

import type { EtaStatus } from "../../../app/eta-record.js";
import { RECORD_OPTIONS } from "../../../app/forecasts/eta/choose-record.js";
import { showEta } from "../../../app/forecasts/eta/show.js";
import { writeEta } from "../../../app/forecasts/eta/write.js";
import { printable } from "../../../core/printable.js";
import { toJson } from "../../shared/files/json.js";
import { defineCommand, defineCommandGroup } from "../command.js";
import { JSON_OPTION } from "../present.js";

const write = defineCommand(writeEta, {
  options: JSON_OPTION,
  examples: { "nem eta write --state working --phase verification --from-history": "A window with its evidence" },
  async run(context, args) {
    const { eta, caveat } = await writeEta.run(context, args);
    if (caveat) context.warn(caveat);
    context.print(renderEta(eta, args.json));
  },
});

const show = defineCommand(showEta, {
  options: JSON_OPTION,
  examples: { "nem eta show --file eta.json": "One line" },
  run: async (context, args) => context.print(renderEta(await showEta.run(context, args), args.json)),
});

export default defineCommandGroup(
  {
    name: "eta",
    summary: "Write or show when a task will next need you",
    options: RECORD_OPTIONS,
    examples: {
      "nem eta write --state working --phase review --min 5 --max 12": "Declare a window",
      "nem eta show": "See what is left of it",
    },
  },
  { write, show },
);

function renderEta(eta: EtaStatus, json: boolean | undefined): string {
  return json ? toJson(eta) : printable(eta.text);
}
