import { z } from "zod";
import type { Option, Options, OptionValue } from "../../app/use-case.js";

type Schema<Own extends Options> = z.ZodObject<{
  -readonly [Name in keyof Own]: Own[Name] extends { required: true }
    ? z.ZodType<OptionValue<Own[Name]>>
    : z.ZodOptional<z.ZodType<OptionValue<Own[Name]>>>;
}>;

/** Makes a schema for the named options of a use case, for MCP and the server, which have no argument parser. */
export function buildOptionsSchema<Own extends Options, Name extends keyof Own & string>(
  options: Own,
  names: readonly Name[],
): Schema<Pick<Own, Name>>;

export function buildOptionsSchema(options: Options, names: readonly string[]): z.ZodObject {
  const chosen = Object.entries(options).filter(([name]) => names.includes(name));
  return z.object(
    Object.fromEntries(chosen.map(([name, option]) => [name, buildValueSchema(option).describe(option.describe)])),
  );
}

function buildValueSchema(option: Option): z.ZodType {
  const item = buildItemSchema(option);
  const value = option.list ? z.array(item) : item;
  return option.required ? value : value.optional();
}

function buildItemSchema({ flag, choices }: Option): z.ZodType {
  if (flag) return z.boolean();
  return choices ? z.enum(choices) : z.string();
}
