import { loadConfig } from "../../app/config-file.js";
import type { Host } from "../../app/host.js";
import { logFailure } from "../../app/live/failure-log.js";
import type { ReadInput } from "../../app/live/payload.js";
import { payloadOf } from "../../app/live/payload.js";
import { statusLine } from "../../app/live/status-line.js";
import { name } from "../../core/fields.js";
import { shellOutput } from "../../platform/shell-output.js";
import { clientStatuses } from "../../sources/claude-code/processes.js";

/** A failure would blank the whole line, so the wrapped command's part is given whatever happens to nem's. */
export async function statusLineText(host: Host, readInput: ReadInput, wrapped: string | undefined): Promise<string> {
  let theirs: Promise<string> | undefined;
  let ours = "nem: see `nem doctor`";
  try {
    const input = await readInput();
    theirs = wrapped === undefined ? undefined : shellOutput(wrapped, input);
    const payload = payloadOf(input);
    const { dataFolder } = host;
    const chat = { chat: name(payload.session_id) ?? "", transcript: name(payload.transcript_path) };
    ours = await statusLine(
      { ...chat, dataFolder, config: loadConfig(dataFolder, host.home), nowMs: host.now() },
      clientStatuses(host),
    );
  } catch (error) {
    logFailure(host.dataFolder, "statusline", error);
  }
  return [await theirs, ours].filter(Boolean).join(" · ");
}
