import { Failure } from "../../platform/errors.js";
import type { Config } from "../config.js";
import { configPath } from "../config-file.js";
import type { Host } from "../host.js";
import { send } from "./notify.js";
import { waitingIn } from "./outbox.js";

export type NotifyHealth = {
  /** The program of `notify_command`. */
  readonly program: string | null;
  /** How many notices could not be told yet, and why the last could not. */
  readonly waiting: number;
  readonly problem: string | null;
  readonly test: "sent" | "failed" | null;
};

const TEST = { kind: "test", chat: null, project: null, message: "A test from nem doctor." };

export async function notifyHealth(host: Host, { notifyCommand }: Config, sendsTest: boolean): Promise<NotifyHealth> {
  if (sendsTest && !notifyCommand) throw new Failure(`there is no "notify_command" in ${configPath(host.dataFolder)}`);
  const [waiting, tested] = [waitingIn(host.dataFolder), sendsTest ? await send(host, notifyCommand, TEST) : undefined];
  return {
    program: notifyCommand?.[0] ?? null,
    waiting: waiting.length,
    problem: tested ?? waiting.findLast(({ problem }) => problem)?.problem ?? null,
    test: sendsTest ? (tested ? "failed" : "sent") : null,
  };
}
