import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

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
