import { expect, test } from "vitest";
import { hook, states } from "../../support/board.js";
import { claude, machine } from "../../support/machine.js";

test.each([false, true])(
  "a chat that a Stop hook sends back is working until it replies (hooks: %s)",
  async (hasHooks) => {
    const chat = claude()
      .turn(0, 10)
      .user(1, "Stop hook feedback:\nThe goal is not met.", { isMeta: true })
      .system(2, "stop_hook_summary", { hookInfos: [{ durationMs: 2500 }] });
    const home = machine(chat);
    if (hasHooks) await hook(home, chat, 12, "Stop");
    expect(await states(home, 40)).toEqual(["chat-1 working"]);

    home.save(chat.reply(47));
    expect(await states(home, 70)).toEqual(["chat-1 ready"]);
    expect(await home.turns()).toEqual(["prompt done 60"]);
  },
);
