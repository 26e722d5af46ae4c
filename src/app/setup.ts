import { fileURLToPath } from "node:url";
import { MINUTE_MS } from "../core/format.js";
import { Failure, UsageError } from "../platform/errors.js";
import { Plan } from "../platform/file-changes.js";
import { SOURCES } from "../sources/index.js";
import { Journal } from "../sources/setup/journal.js";
import { durationOf } from "./scope/options.js";
import { defineUseCase } from "./use-case.js";

export type SetupPlan = {
  readonly plan: Plan;
  /** What the user must still do. */
  readonly notes: readonly string[];
  /** To be called once the plan has been applied. */
  finish(): void;
};

export const planSetup = defineUseCase({
  name: "setup",
  summary: "Install the hooks, status line, MCP server and skill",
  options: {
    undo: { flag: true, describe: "Remove what setup added" },
    "wait-ceiling": { describe: "How long `claude -p` waits for background work; 0 is no limit" },
    live: { flag: true, describe: "With --no-live, only the ceiling is set" },
  },
  async run(host, { undo = false, live = true, "wait-ceiling": ceiling }): Promise<SetupPlan> {
    const ceilingMs = typedCeilingMs(ceiling);
    if (undo && (ceilingMs !== undefined || !live))
      throw new UsageError("--undo takes back everything, and takes no other choice");
    const program = fileURLToPath(new URL("nem.cjs", host.programUrl));
    const launcher = { node: process.execPath, program, nemHome: host.variables.NEM_HOME && host.dataFolder };
    const [plan, journal] = [new Plan(), new Journal(host.dataFolder)];
    const agents = (await Promise.all(SOURCES.flatMap(({ setup }) => setup?.() ?? []))).map((loaded) => loaded.default);
    const notes = agents.map((agent) =>
      agent.plan({ environment: host, launcher, plan, journal, undo, live, ceilingMs }),
    );
    if (!undo && notes.every((own) => own === null)) {
      const homes = agents.map((agent) => agent.home(host)).join(", ");
      throw new Failure(`found no agent to set up: none of ${homes} exists. Start one once.`);
    }
    return {
      plan,
      notes: notes.flatMap((own) => own ?? []),
      finish() {
        if (!undo) journal.save();
        else if (plan.refusals.length === 0) journal.discard();
      },
    };
  },
});

/** A bare number is milliseconds, as in the variable itself. A small one was hardly meant so, and needs a unit. */
function typedCeilingMs(typed: string | undefined): number | undefined {
  const bareMs = /^\d{1,12}$/.test(typed ?? "") ? Number(typed) : 0;
  return bareMs >= MINUTE_MS ? bareMs : durationOf("--wait-ceiling", typed);
}
