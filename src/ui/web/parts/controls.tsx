import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { linkHere, navigate, type Params, readParam } from "../state/address.js";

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
      <select
        value={value}
        onChange={({ currentTarget }) => navigate(linkHere({ ...also, [name]: currentTarget.value }))}
      >
        {all.map(([one, text]) => (
          <option key={one} value={one}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

type DateInputProps = { readonly label: string; readonly value: string; onPick(day: string): void };

/** It is set only when `value` changes from outside. To set it on each drawing would undo a date that is half typed. */
export function DateInput({ label, value, onPick }: DateInputProps): JSX.Element {
  const [input, typed] = [useRef<HTMLInputElement>(null), useRef<string>(undefined)];
  useLayoutEffect(() => {
    if (input.current && value !== typed.current) input.current.value = value;
    typed.current = undefined;
  }, [value]);
  const pick = (): void => {
    const day = input.current?.value ?? "";
    // A year that is being typed is a date too.
    if (day.startsWith("0")) return;
    typed.current = day;
    onPick(day);
  };
  return <input ref={input} type="date" aria-label={label} onChange={pick} />;
}
