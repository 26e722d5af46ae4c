/** Two headless jobs that run in the night before each working day, and now and then stall. */
import { ClaudeTranscript } from "../../fixtures/builders/claude.js";
import type { Transcript } from "../../fixtures/builders/transcript.js";
import type { Random } from "../../fixtures/random.js";
import { DAY_MS, HOUR_MS } from "../../src/core/time/durations.js";
import { DemoChat } from "./chat.js";
import type { Outline } from "./requests.js";

const FIRST_NIGHT_MS = Date.UTC(2026, 1, 23);
const NIGHTS = 19;

const JOBS = [
  { title: "Nightly dependency update", project: "infra", model: "claude-sonnet", hour: 2, weekdays: [1, 2, 3, 4, 5] },
  { title: "Hunt for flaky tests", project: "api", model: "claude-opus", hour: 3, weekdays: [2, 4] },
] as const;

const OUTLINES: Readonly<Record<"infra" | "api", Outline>> = {
  infra: ["update the dependencies", "read", "edit", "test", "build"],
  api: ["find the flaky tests, and fix them", "test", "failing-test", "read", "edit", "test"],
};

/** How the runs that stall end, by the hour at which each begins. */
const STALLS: Readonly<Record<string, (run: ClaudeTranscript) => void>> = {
  "2026-03-03T03": (run) => run.call(12, "Bash", { command: "npm test" }),
  "2026-03-10T02": (run) => run.usageLimit(8),
  "2026-03-13T02": (run) => run.launchSubagent(25, "a1").reply(4, "I will wait for the subagent.").exit(600, 1.84),
};

export function nightlyRuns(random: Random): Transcript[] {
  const nightsMs = Array.from({ length: NIGHTS }, (_, night) => FIRST_NIGHT_MS + night * DAY_MS);
  return nightsMs.flatMap((nightMs) =>
    JOBS.filter(({ weekdays }) => weekdays.some((day) => day === new Date(nightMs).getUTCDay())).flatMap((job) => {
      const startMs = nightMs + job.hour * HOUR_MS;
      const chat = new DemoChat(random, { ...job, branch: "main", startMs, headless: true });
      const { main } = chat;
      const request = chat.request(OUTLINES[job.project]);
      if (!(main instanceof ClaudeTranscript)) throw new Error(`"${job.title}" must run on a Claude model`);
      const stall = STALLS[new Date(startMs).toISOString().slice(0, 13)];
      if (stall) {
        main.prompt(0, request.prompt);
        for (const step of request.steps.slice(0, 2)) chat.step(step);
        stall(main);
      } else {
        chat.turn(0, request);
        main.exit(1, Number(random.around(0.9, 0.4).toFixed(2)));
      }
      return chat.transcripts;
    }),
  );
}
