/** Follows a shell script's variables, functions and subshells to each launch. It runs nothing, and takes every branch. */

import { basename, dirname } from "node:path";
import { type Assignment, type Command, forEachChild, parse, type SyntaxNode, type Word, type WordPart } from "unbash";
import { CEILING_VARIABLE } from "../sources/claude-code/wait-ceiling.js";
import {
  type CeilingValue,
  hasPrintFlag,
  isClaude,
  isNemRun,
  type Launch,
  lineAt,
  ROOT,
  readSettingsFlags,
  resolveCd,
  SCRIPT_FOLDER,
  UNREADABLE,
  underNemRun,
} from "./launch.js";

type Variables = Map<string, { readonly value: CeilingValue; readonly exported: boolean }>;

/** A piece of shell, and the line that an offset in it is reported on. */
type Text = { readonly source: string; lineOf(offset: number): number };

/** Gives the text of a file that a script sources. */
export type Include = (path: string) => string | undefined;

/** Programs that run the command in their arguments, and pass the environment on. */
const WRAPPERS =
  /^(?:env|cross-env|timeout|gtimeout|nohup|nice|ionice|time|exec|command|sudo|doas|xargs|parallel|caffeinate|stdbuf|unbuffer|setsid|flock|watch|retry|npx|bunx|pnpx|pnpm|yarn|npm|uv|mise|direnv|dotenv|docker|podman|ssh|systemd-inhibit)$/;
const FINDS = /^\s*(?:CDPATH=\S* )?(?:cd|pwd|dirname|which|command -v|realpath|readlink|git .*--show-toplevel)\b/;
/** Set while a command runs as another user or on another machine. No variable can have this name. */
const ELSEWHERE = "else where";
const SHELLS = /^(?:ba|z|da|k)?sh$/;
/** Bounds the work on a script whose functions call each other. */
const DEEPEST_CALL = 12;
const MOST_COMMANDS = 100_000;

export class Shell {
  readonly launches: Launch[] = [];
  private variables: Variables = new Map();
  private exportsAll = false;
  private readonly functions = new Map<string, { body: SyntaxNode; text: Text; called: boolean }>();
  private depth = 0;
  private commands = 0;

  constructor(
    inherited: CeilingValue,
    private readonly include: Include,
    folder?: string,
  ) {
    this.set("PWD", folder);
    this.set("HOME", "~");
    for (const name of ["0", "BASH_SOURCE"]) this.set(name, `${SCRIPT_FOLDER}/script`);
    for (const name of ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"]) this.set(name, ROOT);
    if (inherited !== undefined) this.variables.set(CEILING_VARIABLE, { value: inherited, exported: true });
  }

  run(source: string, firstLine = 1): this {
    const text = { source, lineOf: (offset: number): number => firstLine - 1 + lineAt(source, offset) };
    this.visit(parse(source), text);
    // A function that nothing here calls is a trap's, a dispatcher's or another script's.
    for (const [name, { called }] of this.functions) if (!called) this.call(name, []);
    return this;
  }

  private visit(node: SyntaxNode, text: Text): void {
    if (node.type === "Function") this.functions.set(node.name.value, { body: node.body, text, called: false });
    else if (node.type === "Command") this.command(node, text);
    else if (node.type === "Script" && node.source !== undefined && node.source !== text.source) {
      this.visit(node, { source: node.source, lineOf: () => text.lineOf(0) });
    } else if (node.type === "Pipeline" && node.commands.length > 1) {
      for (const command of node.commands) this.inSubshell(() => this.visit(command, text));
    } else if (/^(?:Subshell|CommandExpansion|ProcessSubstitution)$/.test(node.type)) {
      this.inSubshell(() => forEachChild(node, (child) => this.visit(child, text)));
    } else forEachChild(node, (child) => this.visit(child, text));
  }

  private inSubshell(work: () => void): void {
    const outer = this.variables;
    this.variables = new Map(outer);
    work();
    this.variables = outer;
  }

  private command(node: Command, text: Text): void {
    if (++this.commands > MOST_COMMANDS) return;
    forEachChild(node, (child) => this.visit(child, text));
    const prefix = node.prefix.filter((part) => part.type === "Assignment");
    const args = [...(node.name ? [node.name] : []), ...node.args];
    const words = args.flatMap((arg) =>
      arg.type === "Word" ? this.wordsOf(arg) : `${arg.name}=${this.assigned(arg)}`,
    );
    const assign = (exported?: true): void => {
      for (const assignment of prefix) this.set(assignment.name, this.assigned(assignment), exported);
    };
    const line = text.lineOf(node.name?.pos ?? node.pos);
    if (words.length === 0) assign();
    else if (prefix.length === 0) this.execute(words, line);
    else {
      this.inSubshell(() => {
        assign(true);
        this.execute(words, line);
      });
    }
  }

  private execute([program = "", ...args]: readonly string[], line: number): void {
    const name = basename(program);
    if (this.functions.has(program)) this.call(program, args);
    else if (/^(?:export|declare|typeset|local|readonly)$/.test(program)) this.declare(program, args);
    else if (program === "unset") for (const variable of args) this.variables.delete(variable);
    else if (/^(?:cd|pushd|popd)$/.test(program))
      this.enter(program === "popd" ? "-" : (args.findLast((arg) => !/^-./.test(arg)) ?? "~"));
    else if (isNemRun([program, ...args])) this.inSubshell(() => this.nemRun(args, line));
    else if (program === "set") {
      const [, sign] = /(?:^| )([-+])(?:[b-z]*a[a-z]*|o allexport)(?: |$)/.exec(args.join(" ")) ?? [];
      if (sign) this.exportsAll = sign === "-";
    } else if (program === "source" || program === ".") this.nested(this.include(args[0] ?? "") ?? "", line);
    else if (program === "eval") this.nested(args.join(" "), line);
    else if (WRAPPERS.test(name) || SHELLS.test(name)) this.inSubshell(() => this.wrap(name, args, line));
    else if (isClaude(program)) this.launch(args, line);
  }

  private get folder(): CeilingValue {
    return this.variables.get("PWD")?.value;
  }

  private enter(path: string): void {
    const next = path === "-" ? this.variables.get("OLDPWD")?.value : resolveCd(this.folder, path);
    this.set("OLDPWD", this.folder);
    this.set("PWD", next);
  }

  private nemRun(args: readonly string[], line: number): void {
    const { value, exported } = this.variables.get(CEILING_VARIABLE) ?? {};
    this.set(CEILING_VARIABLE, underNemRun(exported ? value : undefined), true);
    this.execute(args.slice(args.indexOf("--") + 1), line);
  }

  private launch(args: readonly string[], line: number): void {
    const { value, exported } = this.variables.get(CEILING_VARIABLE) ?? {};
    if (hasPrintFlag(args))
      this.launches.push({
        line,
        value: exported ? value : undefined,
        folder: this.folder,
        isElsewhere: this.variables.has(ELSEWHERE) || undefined,
        ...readSettingsFlags(args),
      });
  }

  private wrap(name: string, args: readonly string[], line: number): void {
    if (SHELLS.test(name)) {
      const flag = args.findIndex((arg) => /^-[a-z]*c$/.test(arg));
      if (flag >= 0) this.nested(args[flag + 1] ?? "", line);
      return;
    }
    const runs = (arg: string, index: number): boolean =>
      SHELLS.test(basename(arg)) ||
      isNemRun(args.slice(index)) ||
      WRAPPERS.test(arg) ||
      (isClaude(arg) && !isClaude(args[index + 1] ?? ""));
    const start = args.findIndex(runs);
    if (start < 0) return;
    const own = args.slice(0, start);
    const passes = own.some((arg) => /^(?:-E|--preserve-env)$/.test(arg) || arg.endsWith(CEILING_VARIABLE));
    const clears = /^(?:sudo|doas|docker|podman|ssh)$/.test(name)
      ? !passes
      : name === "env" &&
        own.some((arg) => /^(?:-i?|--ignore-environment)$/.test(arg) || arg.endsWith(CEILING_VARIABLE));
    if (/^(?:sudo|doas|docker|podman|ssh)$/.test(name)) this.set(ELSEWHERE, name);
    // A container has the project's settings only if the project is mounted, which takes running it to know.
    if (/^(?:docker|podman|ssh)$/.test(name)) this.set("PWD", UNREADABLE);
    if (clears) this.variables.delete(CEILING_VARIABLE);
    this.declare(
      "export",
      own.map((arg) => arg.replace(/^--env=/, "")).filter((arg) => /^\w+=/.test(arg)),
    );
    const [program = "", ...rest] = args.slice(start);
    // `command claude` goes round a function of that name.
    if (isClaude(program)) this.launch(rest, line);
    else this.execute([program, ...rest], line);
  }

  private call(name: string, args: readonly string[]): void {
    const callee = this.functions.get(name);
    if (!callee) return;
    callee.called = true;
    const outer = this.variables.get("@")?.value;
    this.set("@", args.join("\n"));
    this.deeper(() => this.visit(callee.body, callee.text));
    this.set("@", outer);
  }

  private nested(source: string, line: number): void {
    this.deeper(() => this.visit(parse(source), { source, lineOf: () => line }));
  }

  private deeper(work: () => void): void {
    if (this.depth++ < DEEPEST_CALL) work();
    this.depth--;
  }

  private declare(builtin: string, args: readonly string[]): void {
    const flags = args.filter((arg) => arg.startsWith("-")).join("");
    const exported = builtin === "export" ? !flags.includes("n") : flags.includes("x") || undefined;
    for (const arg of args) {
      const [, name, value] = /^(\w+)(?:=(.*))?$/s.exec(arg) ?? [];
      if (name) this.set(name, value ?? this.variables.get(name)?.value, exported);
    }
  }

  private set(name: string, value: CeilingValue, exported?: boolean): void {
    this.variables.set(name, {
      value,
      exported: exported ?? (this.exportsAll || this.variables.get(name)?.exported === true),
    });
  }

  /** An array's elements are kept a line each. */
  private assigned({ name, value, append }: Assignment): string {
    const own =
      value.type === "Word"
        ? this.textOf(value)
        : `${value.elements.flatMap((word) => this.wordsOf(word)).join("\n")}\n`;
    return (append ? (this.variables.get(name)?.value ?? "") : "") + own;
  }

  /** Only an unquoted variable, an array or `"$@"` becomes several words. */
  private wordsOf(word: Word): string[] {
    const text = this.textOf(word);
    if (/^"\$(?:@|\{\w*\[?@\]?\})"$/.test(word.text)) return text.split("\n").filter(Boolean);
    return /^\$[^'"]*$/.test(word.text) ? text.split(/\s+/).filter(Boolean) : [text];
  }

  private textOf(word: Word): string {
    return word.parts?.map((part) => this.expand(part)).join("") ?? word.value;
  }

  /** What a command prints, where it is one of those by which scripts find a program or a folder. */
  private outputOf(source: string): string {
    let output = UNREADABLE;
    const visit = (node: SyntaxNode): void => {
      if (node.type !== "Command") {
        forEachChild(node, visit);
        return;
      }
      const [program, ...args] = [...(node.name ? [node.name] : []), ...node.args].flatMap((arg) =>
        arg.type === "Word" ? this.wordsOf(arg) : [],
      );
      const last = args.at(-1) ?? UNREADABLE;
      if (program === "cd") this.enter(last);
      else if (program === "pwd") output = this.folder ?? ROOT;
      else if (program === "dirname") output = last.endsWith("/script") ? dirname(last) : `${last}/..`;
      else if (/^(?:which|command|realpath|readlink)$/.test(program ?? "")) output = last;
      else if (program === "git" && last === "--show-toplevel") output = ROOT;
    };
    if (FINDS.test(source)) this.inSubshell(() => this.deeper(() => visit(parse(source))));
    return output;
  }

  private expand(part: WordPart): string {
    switch (part.type) {
      case "DoubleQuoted":
        return part.parts.map((inner) => this.expand(inner)).join("");
      case "SimpleExpansion":
        return this.variables.get(part.text.slice(1))?.value ?? UNREADABLE;
      case "ParameterExpansion": {
        const value = this.variables.get(part.parameter)?.value;
        if (part.text.endsWith("%/*}") && value?.startsWith(SCRIPT_FOLDER)) return dirname(value);
        if (part.operation?.type !== "Default" || !/[-=]/.test(part.operation.operator)) return value ?? UNREADABLE;
        const chosen = value || this.textOf(part.operation.operand);
        if (part.operation.operator.endsWith("=")) this.set(part.parameter, chosen);
        return chosen;
      }
      case "CommandExpansion":
        return this.outputOf(part.text.replace(/^(?:\$\(|`)|[)`]$/g, ""));
      default:
        return "value" in part ? part.value : UNREADABLE;
    }
  }
}
