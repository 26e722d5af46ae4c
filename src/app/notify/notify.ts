import { DAY_MS } from "../../core/format.js";
import { printable } from "../../core/printable.js";
import { causeOf } from "../../platform/errors.js";
import { notifyByCommand, notifyDesktop, TIMED_OUT } from "../../platform/notify.js";
import { notifyCommandIn } from "../config-file.js";
import type { Host } from "../host.js";
import type { Notice } from "./notices.js";
import { deliver, post, waitingIn } from "./outbox.js";

/** With no command, it goes to the desktop. Gives the problem, if there was one. */
export function send(
  host: Host,
  command: readonly string[] | undefined,
  { kind, chat, project, message }: Omit<Notice, "key">,
): Promise<string | undefined> {
  if (!command) return notifyDesktop(printable(message), host);
  const json = JSON.stringify({ kind, chat, project, message }, (_, value) =>
    typeof value === "string" ? printable(value) : value,
  );
  return notifyByCommand(command, `${json}\n`, host);
}

/** Tells each of these once, and tries again whatever could not be told before. It never fails: the host is warned. */
export async function notify(
  host: Host,
  command: readonly string[] | undefined,
  notices: readonly Notice[],
): Promise<void> {
  const problems = new Set<string | undefined>();
  try {
    post(host.dataFolder, notices);
  } catch (error) {
    // To be told twice is better than never.
    host.warn(`what has been told cannot be noted: ${causeOf(error)}`);
    for (const notice of notices) if (!problems.has(TIMED_OUT)) problems.add(await send(host, command, notice));
    return;
  }
  for (const notice of waitingIn(host.dataFolder))
    if (!problems.has(TIMED_OUT))
      problems.add(await deliver(host.dataFolder, notice, () => send(host, command, notice)).catch(causeOf));
  for (const problem of problems)
    if (problem) host.warn(`a notification was not sent, and will be tried again: ${problem}`);
}

/** For a command that nobody watches, and that cannot do its job. It is told once a day. */
export async function tellFailure(host: Host, job: string, problem: string): Promise<void> {
  const [command, message] = [notifyCommandIn(host.dataFolder, host.home), `nem ${job} cannot do its job: ${problem}`];
  const key = `${message} ${Math.floor(Date.now() / DAY_MS)}`;
  if (command) await notify(host, command, [{ key, kind: "failed", chat: null, project: null, message }]);
}
