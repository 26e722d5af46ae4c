import type { Host } from "../../app/host.js";
import { logFailure } from "../../app/live/failure-log.js";
import type { ReadInput } from "../../app/live/payload.js";
import { parsePayload } from "../../app/live/payload.js";
import { loadStatusLine } from "../../app/live/status-line.js";
import { captureShellOutput } from "../../platform/shell-output.js";
import { renderStatusLine } from "../render/status-line.js";

/** A failure would blank the whole line, so the wrapped command's part is given whatever happens to nem's. */
export async function buildStatusLine(host: Host, readInput: ReadInput, wrapped: string | undefined): Promise<string> {
  let theirs: Promise<string> | undefined;
  let ours = "nem: see `nem doctor`";
  try {
    const input = await readInput();
    theirs = wrapped === undefined ? undefined : captureShellOutput(wrapped, input, host.variables);
    ours = renderStatusLine(await loadStatusLine(host, parsePayload(input)));
  } catch (error) {
    logFailure(host, "statusline", error);
  }
  return [await theirs, ours].filter(Boolean).join(" · ");
}
