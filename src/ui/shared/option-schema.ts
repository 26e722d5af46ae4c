import { z } from "zod";
import type { Option, Options, OptionValue } from "../../app/use-case.js";

type Schema<Own extends Options> = z.ZodObject<{
  -readonly [Name in keyof Own]: Own[Name] extends { required: true }
    ? z.ZodType<OptionValue<Own[Name]>>
    : z.ZodOptional<z.ZodType<OptionValue<Own[Name]>>>;
}>;

/** Checks some of a use case's options where they arrive as JSON. */
export function buildOptionsSchema<Own extends Options, Name extends keyof Own & string>(
  options: Own,
  names: readonly Name[],
): Schema<Pick<Own, Name>>;
export function buildOptionsSchema(options: Options, names: readonly string[]): z.ZodObject {
  const chosen = Object.entries(options).filter(([name]) => names.includes(name));
  return z.object(
    Object.fromEntries(chosen.map(([name, option]) => [name, valueSchema(option).describe(option.describe)])),
  );
}

function valueSchema({ flag, choices, list, required }: Option): z.ZodType {
  const one = flag ? z.boolean() : choices ? z.enum(choices) : z.string();
  const value = list ? z.array(one) : one;
  return required ? value : value.optional();
}
