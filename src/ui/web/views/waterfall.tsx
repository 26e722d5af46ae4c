import type { JSX } from "preact";
import type { ListedTurn } from "../../../app/rows/turns.js";
import type { WaterfallStep } from "../../../app/rows/waterfall.js";
import type { Cause } from "../../../core/causes/causes.js";
import { printable } from "../../../core/printable.js";
import { causeColour } from "../../charts/colours.js";
import { durationTicks } from "../../charts/draw.js";
import { largest } from "../../render/charts.js";
import { CAUSE_LABELS } from "../../words/causes.js";
import { callLength, turnLength } from "../../words/figures.js";
import type { Params } from "../address.js";
import { useReport } from "../api.js";
import { Loaded } from "../parts/loaded.js";

export function Waterfall({ turn, whole }: { turn: ListedTurn; whole: Params }): JSX.Element {
  return (
    <div class="waterfall">
      <Loaded from={useReport("waterfall", { ...whole, turn: String(turn.ordinal) })}>
        {({ steps }) => {
          const fullS = largest(steps.flatMap(({ bars }) => bars.map(({ to_s }) => to_s))) || 1;
          const share = (seconds: number): string => `${(100 * seconds) / fullS}%`;
          const slowest = steps
            .filter(({ name }) => name)
            .toSorted((a, b) => (b.duration_s ?? 0) - (a.duration_s ?? 0))[0];
          const facts = [
            turn.model,
            `begun by ${turn.trigger}`,
            slowest?.duration_s && `slowest timed call: ${slowest.name}, ${callLength(slowest.duration_s)}`,
          ];
          return (
            <>
              <p>{facts.filter(Boolean).join(" · ")}</p>
              <div class="step" aria-hidden="true">
                <span />
                <span />
                <div class="axis">
                  {durationTicks(fullS * 0.93, 4).map((s) => (
                    <span key={s} style={{ left: share(s) }}>
                      {s === 0 ? "0" : turnLength(s)}
                    </span>
                  ))}
                </div>
              </div>
              {steps.map((step, index) => (
                <div key={index} class={step === slowest ? "step slowest" : "step"}>
                  <span title={nameOf(step)}>
                    {step.nested && "↳ "}
                    {nameOf(step)}
                    {step.failed && <span class="bad"> failed</span>}
                  </span>
                  <span>{step.duration_s === null ? "untimed" : callLength(step.duration_s)}</span>
                  <div class="track">
                    {step.bars.map(({ from_s, to_s, cause }) => (
                      <i
                        key={`${cause} ${from_s}`}
                        title={`${labelOfCause(cause)} · ${callLength(to_s - from_s)}`}
                        style={{ left: share(from_s), width: share(to_s - from_s), background: causeColour(cause) }}
                      />
                    ))}
                  </div>
                </div>
              ))}
            </>
          );
        }}
      </Loaded>
    </div>
  );
}

function nameOf({ name, cause }: WaterfallStep): string {
  return name === null ? labelOfCause(cause) : printable(name);
}

function labelOfCause(cause: Cause): string {
  return CAUSE_LABELS.find(([key]) => key === `${cause}_s`)?.[1] ?? cause;
}
