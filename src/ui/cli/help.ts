import { paint, paragraphs, type Terminal, wrap } from "../render/text.js";
import { COMMANDS_BY_QUESTION } from "./questions.js";

export const COMPLETION = { usage: "completion", summary: "Print a completion script for bash or zsh" };

const USAGE_WIDTH = 29;

/** What `nem --help` prints. yargs writes each command's own help, but cannot group commands. */
export async function renderOverallHelp(terminal: Terminal): Promise<string> {
  const line = ({ usage, summary }: typeof COMPLETION): string => {
    const start = `  nem ${usage}`.padEnd(USAGE_WIDTH - 1);
    return `${start} ${wrap(summary, terminal.width, " ".repeat(USAGE_WIDTH)).trimStart()}`;
  };
  const groups = Object.entries(COMMANDS_BY_QUESTION).map(async ([question, commands]) => {
    const loaded = await Promise.all(Object.values(commands).map((load) => load()));
    return [paint(terminal, "bold", question), ...loaded.map((module) => line(module.default))].join("\n");
  });
  const about = [
    { usage: "<command> --help", summary: "Its options, with examples" },
    { usage: "--demo", summary: "Try any report on a made-up history" },
    { usage: "--version", summary: "Print nem's version" },
    COMPLETION,
  ];
  return paragraphs(
    wrap("nem measures coding-agent work, from the transcripts on your disk.", terminal.width),
    ...(await Promise.all(groups)),
    [paint(terminal, "bold", "More"), ...about.map(line)].join("\n"),
  );
}
