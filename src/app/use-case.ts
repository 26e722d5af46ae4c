/** The shape of a use case: its name, its options and the function that runs it. */

import type { Host } from "./host.js";

/**
 * One thing that nem does. The command line and the MCP server both take their options and help texts from this
 * definition.
 */
export type UseCase<Own extends Options, Result> = {
  readonly name: string;
  readonly summary: string;
  readonly options: Own;
  run(host: Host, values: Values<Own>): Promise<Result>;
};

export function defineUseCase<const Own extends Options, Result>(useCase: UseCase<Own, Result>): UseCase<Own, Result> {
  return useCase;
}

/**
 * One option of a use case. Unless it is a flag, its value is the text that the person typed, which the use case
 * parses.
 */
export type Option = {
  readonly describe: string;
  readonly flag?: true;
  readonly choices?: readonly string[];
  readonly required?: true;
  /** The option may be given several times. */
  readonly list?: true;
  /** On a command line, this many values follow the option's name. */
  readonly words?: number;
  /** On a command line, the value is given without the option's name. */
  readonly positional?: true;
};

export type Options = Readonly<Record<string, Option>>;

export type OptionValue<One extends Option> = One extends { flag: true }
  ? boolean
  : One extends { choices: readonly (infer Choice)[] }
    ? Choice
    : One extends { list: true }
      ? readonly string[]
      : string;

/** The values that a use case receives for its options. Only the required ones are sure to be there. */
export type Values<Own extends Options> = { readonly [Name in keyof Own]?: OptionValue<Own[Name]> } & {
  readonly [Name in keyof Own as Own[Name] extends { required: true } ? Name : never]: OptionValue<Own[Name]>;
};
