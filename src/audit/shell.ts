/**
 * Finds the launches in a shell script, by following its variables, functions and subshells. It runs nothing, and takes
 * every branch. The readers of other languages use it for the shell commands that they contain.
 */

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
  REPOSITORY_ROOT,
  readSettingsFlags,
  resolveCd,
  SCRIPT_FOLDER,
  UNREADABLE,
  underNemRun,
} from "./launch.js";

/** Returns the text of a file that a script sources, if the file can be found. */
export type Include = (path: string) => string | undefined;

type Variables = Map<string, { readonly value: string | undefined; readonly exported: boolean }>;

/** A piece of shell code. `lineAt` maps an offset in it to the line of the file on which to report a launch. */
type Code = { readonly source: string; lineAt(offset: number): number };

/** Programs that run the command in their arguments. */
const WRAPPERS =
  /^(?:env|cross-env|timeout|gtimeout|nohup|nice|ionice|time|exec|command|sudo|doas|xargs|parallel|caffeinate|stdbuf|unbuffer|setsid|flock|watch|retry|npx|bunx|pnpx|pnpm|yarn|npm|uv|mise|direnv|dotenv|docker|podman|ssh|systemd-inhibit)$/;
/** The wrappers that run their command as another user or on another machine, with a fresh environment. */
const RUNS_ELSEWHERE = /^(?:sudo|doas|docker|podman|ssh)$/;
const HAS_OTHER_DISK = /^(?:docker|podman|ssh)$/;
const SHELLS = /^(?:ba|z|da|k)?sh$/;
/** The commands by which scripts find a program or a folder. The output of any other command is treated as unknown. */
const PATH_COMMANDS =
  /^\s*(?:CDPATH=\S* )?(?:cd|pwd|dirname|which|command -v|realpath|readlink|git .*--show-toplevel)\b/;

/**
 * A made-up variable that is set while a command runs as another user or on another machine. The space in its name
 * keeps it from clashing with a script's variables.
 */
const ELSEWHERE_VARIABLE = "else where";
/** The made-up value of `$0`, whose `dirname` is the script's folder. */
const SCRIPT_PATH = `${SCRIPT_FOLDER}/script`;

/** Two bounds on the work for a script whose functions call each other. */
const DEEPEST_CALL = 12;
const MOST_COMMANDS = 100_000;

/** The state of one shell process. An array, and `$@`, is kept as one string with a line for each element. */
export class Shell {
  readonly launches: Launch[] = [];
  private variables: Variables = new Map();
  /** Whether `set -a` is in force. */
  private exportsAll = false;
  private readonly functions = new Map<string, { body: SyntaxNode; code: Code; wasCalled: boolean }>();
  private depth = 0;
  private commandCount = 0;

  constructor(
    inheritedCeiling: CeilingValue,
    private readonly include: Include,
    folder?: string,
  ) {
    this.set("PWD", folder);
    this.set("HOME", "~");
    for (const name of ["0", "BASH_SOURCE"]) this.set(name, SCRIPT_PATH);
    for (const name of ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"]) this.set(name, REPOSITORY_ROOT);
    if (inheritedCeiling !== undefined) this.set(CEILING_VARIABLE, inheritedCeiling, true);
  }

  /** Adds the source's launches to `launches`. `firstLine` is the line of the file on which the source begins. */
  run(source: string, firstLine = 1): this {
    this.visit(parse(source), { source, lineAt: (offset) => firstLine - 1 + lineAt(source, offset) });
    // A function that the script never calls is assumed to be called by a trap, a dispatcher or another script.
    for (const [name, { wasCalled }] of this.functions) {
      if (!wasCalled) this.callFunction(name, []);
    }
    return this;
  }

  private visit(node: SyntaxNode, code: Code): void {
    if (node.type === "Function") {
      this.functions.set(node.name.value, { body: node.body, code, wasCalled: false });
    } else if (node.type === "Command") {
      this.visitCommand(node, code);
    } else if (node.type === "Script" && node.source !== undefined && node.source !== code.source) {
      // The parser has unescaped this nested script, so its offsets no longer count from the file's start.
      this.visit(node, { source: node.source, lineAt: () => code.lineAt(0) });
    } else if (node.type === "Pipeline" && node.commands.length > 1) {
      for (const command of node.commands) this.inSubshell(() => this.visit(command, code));
    } else if (/^(?:Subshell|CommandExpansion|ProcessSubstitution)$/.test(node.type)) {
      this.inSubshell(() => this.visitChildren(node, code));
    } else {
      this.visitChildren(node, code);
    }
  }

  private visitChildren(node: SyntaxNode, code: Code): void {
    forEachChild(node, (child) => this.visit(child, code));
  }

  private visitCommand(node: Command, code: Code): void {
    this.commandCount++;
    if (this.commandCount > MOST_COMMANDS) return;
    this.visitChildren(node, code);
    const assignments = node.prefix.filter((part) => part.type === "Assignment");
    const words = listArguments(node).flatMap((arg) =>
      arg.type === "Word" ? this.expandToWords(arg) : [`${arg.name}=${this.expandAssignment(arg)}`],
    );
    const assign = (exported?: true): void => {
      for (const assignment of assignments) this.set(assignment.name, this.expandAssignment(assignment), exported);
    };
    const line = code.lineAt(node.name?.pos ?? node.pos);

    if (words.length === 0) {
      assign();
    } else if (assignments.length === 0) {
      this.execute(words, line);
    } else {
      // `NAME=value command` exports the variable to that one command.
      this.inSubshell(() => {
        assign(true);
        this.execute(words, line);
      });
    }
  }

  private execute(words: readonly string[], line: number): void {
    const [program = "", ...args] = words;
    const name = basename(program);
    if (this.functions.has(program)) this.callFunction(program, args);
    else if (/^(?:export|declare|typeset|local|readonly)$/.test(program)) this.declare(program, args);
    else if (program === "unset") this.unset(args);
    else if (program === "set") this.setOptions(args);
    else if (program === "cd" || program === "pushd") this.cd(args.findLast((arg) => !/^-./.test(arg)) ?? "~");
    else if (program === "popd") this.cd("-");
    else if (program === "source" || program === ".") this.runNested(this.include(args[0] ?? "") ?? "", line);
    else if (program === "eval") this.runNested(args.join(" "), line);
    else if (isNemRun(words)) this.inSubshell(() => this.executeNemRun(args, line));
    else if (SHELLS.test(name)) this.inSubshell(() => this.executeShell(args, line));
    else if (WRAPPERS.test(name)) this.inSubshell(() => this.executeWrapper(name, args, line));
    else if (isClaude(program)) this.executeClaude(args, line);
  }

  private executeClaude(args: readonly string[], line: number): void {
    if (!hasPrintFlag(args)) return;
    this.launches.push({
      line,
      value: this.exportedCeiling,
      folder: this.folder,
      isElsewhere: this.variables.has(ELSEWHERE_VARIABLE) ? true : undefined,
      ...readSettingsFlags(args),
    });
  }

  private executeNemRun(args: readonly string[], line: number): void {
    this.set(CEILING_VARIABLE, underNemRun(this.exportedCeiling), true);
    this.execute(args.slice(args.indexOf("--") + 1), line);
  }

  /** Follows `sh -c COMMAND`. A script that a shell is given by name is audited as a file of its own. */
  private executeShell(args: readonly string[], line: number): void {
    const flagIndex = args.findIndex((arg) => /^-[a-z]*c$/.test(arg));
    if (flagIndex >= 0) this.runNested(args[flagIndex + 1] ?? "", line);
  }

  private executeWrapper(wrapper: string, args: readonly string[], line: number): void {
    const commandIndex = findWrappedCommand(args);
    if (commandIndex < 0) return;
    const options = args.slice(0, commandIndex);
    if (RUNS_ELSEWHERE.test(wrapper)) this.set(ELSEWHERE_VARIABLE, wrapper);
    // A container has the project's settings only if the project is mounted, which only running it would tell.
    if (HAS_OTHER_DISK.test(wrapper)) this.set("PWD", UNREADABLE);
    if (clearsCeiling(wrapper, options)) this.variables.delete(CEILING_VARIABLE);
    const assignments = options.map((arg) => arg.replace(/^--env=/, "")).filter((arg) => /^\w+=/.test(arg));
    this.declare("export", assignments);

    const [program = "", ...programArgs] = args.slice(commandIndex);
    // A wrapper, such as `command claude`, starts the program and not a function of that name.
    if (isClaude(program)) this.executeClaude(programArgs, line);
    else this.execute([program, ...programArgs], line);
  }

  private callFunction(name: string, args: readonly string[]): void {
    const callee = this.functions.get(name);
    if (!callee) return;
    callee.wasCalled = true;
    const outerArgs = this.get("@");
    this.set("@", args.join("\n"));
    this.limitDepth(() => this.visit(callee.body, callee.code));
    this.set("@", outerArgs);
  }

  /** Runs code from a string or another file. Its launches are reported on the line that brought it in. */
  private runNested(source: string, line: number): void {
    this.limitDepth(() => this.visit(parse(source), { source, lineAt: () => line }));
  }

  private limitDepth(work: () => void): void {
    if (this.depth >= DEEPEST_CALL) return;
    this.depth++;
    work();
    this.depth--;
  }

  /**
   * Runs `work` as a subshell would: its changes to variables, including the working folder in `PWD`, are undone
   * afterwards.
   */
  private inSubshell(work: () => void): void {
    const outer = this.variables;
    this.variables = new Map(outer);
    work();
    this.variables = outer;
  }

  private get folder(): string | undefined {
    return this.get("PWD");
  }

  private get exportedCeiling(): CeilingValue {
    const variable = this.variables.get(CEILING_VARIABLE);
    return variable?.exported ? variable.value : undefined;
  }

  private cd(path: string): void {
    const next = path === "-" ? this.get("OLDPWD") : resolveCd(this.folder, path);
    this.set("OLDPWD", this.folder);
    this.set("PWD", next);
  }

  /** Of the options of `set`, only `-a` or `-o allexport` matters here. */
  private setOptions(args: readonly string[]): void {
    const sign = /(?:^| )([-+])(?:[b-z]*a[a-z]*|o allexport)(?: |$)/.exec(args.join(" "))?.[1];
    if (sign) this.exportsAll = sign === "-";
  }

  private declare(builtin: string, args: readonly string[]): void {
    const flags = args.filter((arg) => arg.startsWith("-")).join("");
    let exported: boolean | undefined;
    if (builtin === "export") exported = !flags.includes("n");
    else if (flags.includes("x")) exported = true;
    for (const arg of args) {
      const [, name, value] = /^(\w+)(?:=(.*))?$/s.exec(arg) ?? [];
      if (name) this.set(name, value ?? this.get(name), exported);
    }
  }

  private unset(names: readonly string[]): void {
    for (const name of names) this.variables.delete(name);
  }

  private get(name: string): string | undefined {
    return this.variables.get(name)?.value;
  }

  /**
   * Sets a variable. If `exported` is omitted, the variable is exported if it already was, or if `set -a` is in force.
   */
  private set(name: string, value: string | undefined, exported?: boolean): void {
    const wasExported = this.variables.get(name)?.exported === true;
    this.variables.set(name, { value, exported: exported ?? (this.exportsAll || wasExported) });
  }

  /** The value that the variable has after the assignment. */
  private expandAssignment({ name, value, append }: Assignment): string {
    const text =
      value.type === "Word"
        ? this.expandWord(value)
        : `${value.elements.flatMap((element) => this.expandToWords(element)).join("\n")}\n`;
    return append ? (this.get(name) ?? "") + text : text;
  }

  /** Expands a word into arguments. Only a whole array, `"$@"` or an unquoted variable becomes several. */
  private expandToWords(word: Word): string[] {
    const text = this.expandWord(word);
    const isWholeArray = /^"\$(?:@|\{\w*\[?@\]?\})"$/.test(word.text);
    if (isWholeArray) return text.split("\n").filter(Boolean);
    const isUnquotedVariable = /^\$[^'"]*$/.test(word.text);
    return isUnquotedVariable ? text.split(/\s+/).filter(Boolean) : [text];
  }

  private expandWord(word: Word): string {
    return word.parts?.map((part) => this.expandPart(part)).join("") ?? word.value;
  }

  private expandPart(part: WordPart): string {
    switch (part.type) {
      case "DoubleQuoted":
        return part.parts.map((inner) => this.expandPart(inner)).join("");
      case "SimpleExpansion":
        return this.get(part.text.slice(1)) ?? UNREADABLE;
      case "ParameterExpansion":
        return this.expandParameter(part);
      case "CommandExpansion":
        return this.predictOutput(part.text.replace(/^(?:\$\(|`)|[)`]$/g, ""));
      default:
        return "value" in part ? part.value : UNREADABLE;
    }
  }

  /**
   * Expands `${…}`. It handles a default, given with `:-` or `:=`, and `${0%/*}`, which gives the script's folder.
   * Other operators are ignored.
   */
  private expandParameter({ text, parameter, operation }: Extract<WordPart, { type: "ParameterExpansion" }>): string {
    const value = this.get(parameter);
    if (text.endsWith("%/*}") && value?.startsWith(SCRIPT_FOLDER)) return dirname(value);
    if (operation?.type !== "Default" || !/[-=]/.test(operation.operator)) return value ?? UNREADABLE;
    const valueOrDefault = value || this.expandWord(operation.operand);
    if (operation.operator.endsWith("=")) this.set(parameter, valueOrDefault);
    return valueOrDefault;
  }

  /** What a command substitution prints, if it is made of `PATH_COMMANDS`. */
  private predictOutput(source: string): string {
    if (!PATH_COMMANDS.test(source)) return UNREADABLE;
    let output = UNREADABLE;
    const visit = (node: SyntaxNode): void => {
      if (node.type !== "Command") {
        forEachChild(node, visit);
        return;
      }
      const words = listArguments(node).filter((arg) => arg.type === "Word");
      const [program = "", ...args] = words.flatMap((word) => this.expandToWords(word));
      const lastArg = args.at(-1) ?? UNREADABLE;
      if (program === "cd") this.cd(lastArg);
      else if (program === "pwd") output = this.folder ?? REPOSITORY_ROOT;
      else if (program === "dirname") output = lastArg.endsWith("/script") ? dirname(lastArg) : `${lastArg}/..`;
      else if (/^(?:which|command|realpath|readlink)$/.test(program)) output = lastArg;
      else if (program === "git" && lastArg === "--show-toplevel") output = REPOSITORY_ROOT;
    };
    this.inSubshell(() => this.limitDepth(() => visit(parse(source))));
    return output;
  }
}

/** The command's name, if it has one, and its arguments. */
function listArguments({ name, args }: Command): Command["args"] {
  return name ? [name, ...args] : args;
}

/** The index of the first of a wrapper's arguments that can lead to a launch, or -1. */
function findWrappedCommand(args: readonly string[]): number {
  return args.findIndex((arg, index) => {
    if (SHELLS.test(basename(arg)) || WRAPPERS.test(arg) || isNemRun(args.slice(index))) return true;
    // If two words in a row look like Claude Code, as in `sudo -u claude claude`, the first names a package, an image
    // or a user.
    return isClaude(arg) && !isClaude(args[index + 1] ?? "");
  });
}

function clearsCeiling(wrapper: string, options: readonly string[]): boolean {
  // An option that names the variable passes it on to a container, as `-e NAME`, but removes it under `env -u NAME`.
  const namesCeiling = options.some((option) => option.endsWith(CEILING_VARIABLE));
  if (RUNS_ELSEWHERE.test(wrapper)) {
    return !namesCeiling && !options.some((option) => /^(?:-E|--preserve-env)$/.test(option));
  }
  if (wrapper !== "env") return false;
  return namesCeiling || options.some((option) => /^(?:-i?|--ignore-environment)$/.test(option));
}
