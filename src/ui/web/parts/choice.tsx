import type { JSX } from "preact";
import type { Params } from "../address.js";
import { navigate, linkHere, readParam } from "../address.js";

type ChoiceProps = {
  readonly label: string;
  /** The parameter of the address that it sets. */
  readonly name: string;
  readonly choices: readonly (readonly [value: string, text: string])[];
  readonly value?: string;
  /** What else a choice changes. */
  readonly also?: Params;
};

export function Choice({ label, name, choices, value = readParam(name) ?? "", also }: ChoiceProps): JSX.Element {
  const all = choices.some(([one]) => one === value) ? choices : [...choices, [value, value]];
  return (
    <label>
      {label}
      <select value={value} onChange={({ currentTarget }) => navigate(linkHere({ ...also, [name]: currentTarget.value }))}>
        {all.map(([one, text]) => (
          <option key={one} value={one}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}
