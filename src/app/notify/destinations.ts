/** Where notices go, and the form in which each place takes one. */

import { printable } from "../../core/printable.js";
import type { Environment } from "../../platform/environment.js";
import { type Delivery, notifyByCommand, notifyDesktop, postJson } from "../../platform/notify.js";
import { maskUrl } from "../config/file.js";
import type { Config } from "../config/settings.js";

export type Message = {
  readonly kind: string;
  readonly chat: string | null;
  readonly project: string | null;
  readonly message: string;
  /** The message without the chat's title, if it has one. */
  readonly untitledMessage?: string;
};

export type Notice = Message & {
  /** The same for as long as it is the same thing, so that it is told once. */
  readonly key: string;
  /** A follower that stays holds it until then, since it may prove needless or untrue. */
  readonly notBeforeMs?: number;
  /** Such a follower also holds it for this long after it first sees it. */
  readonly holdMs?: number;
  /** Its only ground is that nothing was heard, which is also so while the machine sleeps. */
  readonly restsOnSilence?: boolean;
  /** It tells of a state that passes. If it could not be sent, it is dropped once it is no longer among the notices. */
  readonly isPassing?: true;
};

export type Destination = {
  readonly setting: "notify_command" | "notify_url" | "notify_desktop";
  /** The program, or as much of the address as may be shown. */
  readonly target: string | null;
  /** Whether it is told of turns that end. */
  readonly takesDone: boolean;
  send(message: Message, environment: Environment): Promise<Delivery>;
};

export const DESKTOP: Destination = {
  setting: "notify_desktop",
  target: null,
  takesDone: true,
  send: ({ message }, environment) => notifyDesktop(printable(message), environment),
};

export function listDestinations({
  notifyCommand,
  notifyUrl,
  notifyDesktop,
  notifyDoneAfterMs,
}: Config): Destination[] {
  const destinations: Destination[] = [];
  if (notifyCommand) {
    destinations.push({
      setting: "notify_command",
      target: notifyCommand[0] ?? null,
      // It may be a night job's mail, which nobody wants for every turn.
      takesDone: notifyDoneAfterMs !== undefined,
      send: (message, environment) =>
        notifyByCommand(notifyCommand, `${JSON.stringify(toJson(message))}\n`, environment),
    });
  }
  if (notifyUrl) {
    destinations.push({
      setting: "notify_url",
      target: maskUrl(notifyUrl),
      takesDone: true,
      send: (message) => post(notifyUrl, message),
    });
  }
  return notifyDesktop ? [...destinations, DESKTOP] : destinations;
}

function toJson({ kind, chat, project, message }: Message): Omit<Message, "untitledMessage"> {
  return { kind, chat: chat && printable(chat), project: project && printable(project), message: printable(message) };
}

/** These have ntfy show the JSON's `message`. Other servers ignore them. */
const NTFY_HEADERS = { "X-Template": "yes", "X-Title": "nem", "X-Message": "{{.message}}" };
const LONGEST_ON_DISCORD = 2000;
const SLACK_ESCAPES: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

/** One request suits every service, since an address does not show what runs behind it. A name stays text in each. */
function post(address: string, notice: Message): Promise<Delivery> {
  // A title tells what the work is, and this leaves the machine.
  const json = toJson({ ...notice, message: notice.untitledMessage ?? notice.message });
  const forSlack = { text: json.message.replace(/[&<>]/g, (sign) => SLACK_ESCAPES[sign] ?? sign), mrkdwn: false };
  const forDiscord = {
    content: json.message.replace(/[\\*_~`|[\]<]|^[>#-]/g, "\\$&").slice(0, LONGEST_ON_DISCORD),
    allowed_mentions: { parse: [] },
  };
  return postJson(address, { ...json, ...forSlack, ...forDiscord }, NTFY_HEADERS);
}
