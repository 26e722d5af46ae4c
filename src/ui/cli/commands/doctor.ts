import {
  type Doctor,
  doctorReport,
  type HookHealth,
  type PlaceHealth,
  type SourceHealth,
} from "../../../app/admin/doctor.js";
import { loadConfig } from "../../../app/config/file.js";
import { checkNotifying, type DestinationHealth, type NotifyHealth } from "../../../app/notify/notify.js";
import { count, groupThousands } from "../../../core/numbers.js";
import { printable } from "../../../core/printable.js";
import { ago } from "../../../core/time/durations.js";
import { describeBytes } from "../../../platform/limits.js";
import { toJson } from "../../shared/files/json.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, readLimit } from "../present.js";
import { ceilingSentence } from "../terminal/stalls.js";
import { noteHiddenRows, renderTable } from "../terminal/table.js";
import { paint, paragraphs, wrap } from "../terminal/text.js";
import { createView, type View } from "../terminal/view.js";

export default defineCommand(doctorReport, {
  options: { ...LIST_OPTIONS, ...JSON_OPTION },
  examples: {
    "nem doctor": "Sources, store, hooks and files with problems",
    "nem doctor --test-notify": "Does a notice reach me?",
  },
  async run(context, args) {
    const limit = readLimit(args) ?? 50;
    const testNotify = () => checkNotifying(context, loadConfig(context.dataFolder, context.home), true);
    const tested = args["test-notify"] ? await testNotify() : undefined;
    const status = tested?.test === "failed" ? 1 : 0;
    if (tested && !args.json) {
      context.print(renderNotifyTest(tested));
      return status;
    }
    const { data, scope } = await doctorReport.run(context, args);
    context.print(
      args.json
        ? toJson({ ...data, notify: tested ?? data.notify })
        : renderDoctor(data, createView(scope, context.terminal(), limit), context.home),
    );
    return status;
  },
});

const LOG_LINES = 5;

export function renderDoctor(report: Doctor, view: View, home: string): string {
  const { store, config, sources, uncounted, folders, hooks, hook_log, problems, warnings, ceiling, notify } = report;
  const { terminal, nowMs, limit } = view;
  const short = (path: string): string => printable(path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path);
  const since = (at: string | null): string => ago(at === null ? null : Date.parse(at), nowMs);
  const place = ({ path, exists }: PlaceHealth): string => short(path) + (exists ? "" : " (absent)");
  const section = (title: string, lines: readonly string[]): string | false =>
    lines.length > 0 && [paint(terminal, "bold", title), ...lines].join("\n");
  const hookLine = ({ source, installed, last_fired }: HookHealth): string =>
    `${source.padEnd(11)}  ${installed ? "installed" : "not installed (`nem setup`)"}${installed || last_fired ? `, last fired: ${since(last_fired)}` : ""}`;

  // A source has a row for each of its places that exists, or else for its first.
  const rows = sources.flatMap((source) => {
    const present = source.places.filter(({ exists }) => exists);
    const [first, ...more] = present.length > 0 ? present : source.places.slice(0, 1);
    return [{ source, at: first }, ...more.map((at) => ({ source: undefined, at }))];
  });
  type Row = { source: SourceHealth | undefined; at: PlaceHealth | undefined };
  const sourceTable = renderTable<Row>(
    terminal,
    [
      { head: "Source", cell: ({ source }) => source?.source ?? "" },
      { head: "Files", cell: ({ source }) => (source ? groupThousands(source.files) : ""), right: true },
      { head: "Chats", cell: ({ source }) => (source ? groupThousands(source.chats) : ""), right: true },
      { head: "Last", cell: ({ source }) => (source?.last ? since(source.last) : "") },
      { head: "Place", cell: ({ at }) => ({ text: at ? place(at) : "", style: at?.exists ? undefined : "dim" }) },
    ],
    rows,
  );
  const listed = problems
    .slice(0, limit)
    .map(({ path, problem }) => `${short(path)}\n${wrap(problem, terminal.width, "  ")}`);
  return paragraphs(
    `Store   ${short(store.path)} · ${describeBytes(store.bytes)} · ${count(store.chats, "chat")}\nConfig  ${place({ ...config, files: 0 })}`,
    sourceTable,
    section(
      "Found, and not counted",
      uncounted.map(({ agent, files, why }) => wrap(`${agent}, ${count(files, "file")}: ${why}.`, terminal.width)),
    ),
    section(
      "Remembered folders",
      folders.map((folder) => `${place(folder)} · ${count(folder.files, "file")}`),
    ),
    section("Hooks", hooks.filter(({ found, last_fired }) => found || last_fired).map(hookLine)),
    section("Follower", [
      report.follower
        ? `Running as process ${report.follower.pid}, started ${since(report.follower.since)}.`
        : "Not running. A hook starts it, and it exits when no chat is at work.",
    ]),
    section(
      `Latest failures of hooks and the follower, from ${short(hook_log.path)}`,
      hook_log.lines.slice(-LOG_LINES).map(printable),
    ),
    section(
      "Notifications",
      notifyLines(notify).map((line) => wrap(line, terminal.width)),
    ),
    problems.length > 0 &&
      section("Files with problems", listed) + noteHiddenRows(view, problems.length, "more", "more"),
    section(
      "Warnings",
      warnings.map((warning) => paint(terminal, "yellow", wrap(warning, terminal.width))),
    ),
    ceiling.over_default > 0 && wrap(ceilingSentence(ceiling), terminal.width),
    problems.length + warnings.length + hook_log.lines.length === 0 && notify.problem === null && "Nothing is wrong.",
  );
}

function notifyLines({ destinations, waiting, problem }: NotifyHealth): string[] {
  return [
    destinations.length === 0
      ? "None is sent. `nem config notify_url ADDRESS` gets them to a phone."
      : `They go to ${destinations.map(nameDestination).join(" and ")}. \`nem doctor --test-notify\` tries that.`,
    waiting > 0 && `${count(waiting, "notification")} could not be sent yet, and will be tried again.`,
    problem && `The last problem: ${problem}.`,
  ].filter((line) => typeof line === "string");
}

export function renderNotifyTest({ destinations }: NotifyHealth): string {
  const describe = (destination: DestinationHealth): string =>
    destination.problem
      ? `The test message to ${nameDestination(destination)} failed: ${destination.problem}.`
      : `A test message was sent to ${nameDestination(destination)}.`;
  return destinations.map((destination) => printable(describe(destination))).join("\n");
}

function nameDestination({ setting, target }: DestinationHealth): string {
  return setting === "notify_desktop" ? "the desktop" : `${setting} (${target})`;
}
