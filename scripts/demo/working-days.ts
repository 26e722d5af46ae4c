/** The chats that the demo's user attends: a few at a time, morning and afternoon, up to noon on the last day. */
import { ClaudeTranscript } from "../../fixtures/builders/claude.js";
import { type Transcript, uuidOf } from "../../fixtures/builders/transcript.js";
import type { Random } from "../../fixtures/random.js";
import { BACKLOG, type Project } from "./backlog.js";
import { type ChatPlan, DemoChat, type Model } from "./chat.js";
import { CHANGES, OPENINGS, QUESTIONS, type Request, type Step } from "./requests.js";

/** Each day's sittings: the hour in UTC, and a project for each chat that runs in it. */
const DAYS: Readonly<Record<string, Readonly<Record<number, readonly Project[]>>>> = {
  "02-23": { 9: ["api", "web"], 14: ["api", "infra"] },
  "02-24": { 10: ["api", "web", "infra"], 15: ["web"] },
  "02-25": { 9: ["api"], 13: ["api", "web"] },
  "02-26": { 9: ["api", "web"], 14: ["api", "web", "infra"] },
  "02-27": { 10: ["api", "infra"] },
  "03-02": { 9: ["api", "web"], 14: ["api", "web"] },
  "03-03": { 9: ["api", "web", "infra"], 16: ["api", "web"] },
  "03-04": { 11: ["api", "infra"], 15: ["web"] },
  "03-05": { 9: ["api", "web"], 13: ["api", "web", "infra"] },
  "03-06": { 10: ["api", "web"], 14: ["infra"] },
  "03-07": { 11: ["web"] },
  "03-09": { 9: ["api", "infra"], 14: ["api", "web"] },
  "03-10": { 10: ["api", "web", "infra"], 15: ["api"] },
  "03-11": { 9: ["web", "infra"], 14: ["api", "web"] },
  "03-12": { 9: ["api", "web"], 14: ["api", "infra"] },
  "03-13": { 9: ["api", "web"] },
};

/** The chats take these models in turn, so that each model meets every project and every week. */
const MODELS = ["claude-opus", "claude-sonnet", "gpt-codex", "claude-opus", "claude-sonnet"] as const;

type BacklogItem = Pick<ChatPlan, "title" | "project" | "branch"> & { readonly pullRequest?: number };

export function workingDays(random: Random): Transcript[] {
  const tasks = {
    api: listBacklogItems("api", 412),
    web: listBacklogItems("web", 268),
    infra: listBacklogItems("infra", 91),
  };
  const chats: DemoChat[] = [];
  for (const [day, sittings] of Object.entries(DAYS)) {
    for (const [hour, projects] of Object.entries(sittings)) {
      let startMs = Date.parse(`2026-${day}T00:00:00Z`) + Number(hour) * 3_600_000 + random.below(2_400_000);
      for (const project of projects) {
        const task = tasks[project].shift();
        if (!task) throw new Error(`the backlog of ${project} has run out by ${day}: add a title to it`);
        const model: Model = MODELS[chats.length % MODELS.length] ?? MODELS[0];
        chats.push(work(random, new DemoChat(random, { ...task, model, startMs }), task));
        startMs += Math.round(random.around(420_000));
      }
    }
  }
  return chats.flatMap(({ transcripts }) => transcripts);
}

/** One item for each chat in a project's backlog. A branch's last chat opens its pull request. */
function listBacklogItems(project: Project, firstPullRequest: number): BacklogItem[] {
  return BACKLOG[project].flatMap(([branch, ...titles], place) =>
    titles.map((title, index) => {
      const opens = branch !== "main" && index === titles.length - 1;
      return { project, branch, title, pullRequest: opens ? firstPullRequest + 3 * place : undefined };
    }),
  );
}

function work(random: Random, chat: DemoChat, task: BacklogItem): DemoChat {
  const { main } = chat;
  const onlyAsks = task.branch === "main";
  const pauseS = (): number => (random.next() < 0.08 ? random.around(1300, 0.4) : random.around(110, 0.9));
  chat.turn(0, chat.request(onlyAsks ? OPENINGS[0] : random.pick(OPENINGS)));
  for (let turn = 0, turns = onlyAsks ? 2 : 3 + random.below(5); turn < turns; turn++) {
    const request = chat.request(onlyAsks || random.next() < 0.3 ? random.pick(QUESTIONS) : random.pick(CHANGES));
    if (turn === 6 && main instanceof ClaudeTranscript) {
      main.prompt(pauseS(), request.prompt).compact(random.around(70, 0.25));
      for (const step of request.steps) chat.step(step);
      main.reply(request.replyS);
    } else if (random.next() < 0.04) {
      main.prompt(pauseS(), "try it the other way round");
      chat.step({ tool: "Read", thinkingS: random.around(9), runningS: 0.2 });
      if (main instanceof ClaudeTranscript) main.interrupt(random.around(15));
      else main.abort(random.around(15));
    } else chat.turn(pauseS(), request);
  }
  return onlyAsks ? chat : chat.turn(pauseS(), commitRequest(random, task));
}

function commitRequest(random: Random, { title, project, branch, pullRequest }: BacklogItem): Request {
  const shell = (command: string, output: string, approvalS?: number): Step => {
    return { tool: "Bash", command, output, approvalS, thinkingS: random.around(8), runningS: random.around(1.5) };
  };
  const steps = [shell(`git commit -am "${title}"`, `[${branch} ${uuidOf(title).slice(0, 7)}] ${title}`)];
  if (pullRequest)
    steps.push(
      shell("gh pr create --fill", `https://example.com/acme/${project}/pull/${pullRequest}`, random.around(12)),
    );
  return { prompt: pullRequest ? "commit and open a pull request" : "commit this", steps, replyS: random.around(5) };
}
