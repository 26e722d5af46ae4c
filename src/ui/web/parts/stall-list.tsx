import type { JSX } from "preact";
import type { Stall } from "../../../app/runs/stalls.js";
import { printable } from "../../../core/printable.js";
import { describeLoss, stallName } from "../../shared/labels/runs.js";
import { ChatLink, When } from "./chat-link.js";

export function StallList({ stalls }: { stalls: readonly Stall[] }): JSX.Element {
  return (
    <ul class="rows stalls">
      {stalls.map((stall) => (
        <li key={`${stall.run} ${stall.kind}`}>
          <b class="bad">{stallName(stall)}</b> ({stall.confidence}) ·{" "}
          {stall.at === null ? "time unknown" : <When at={stall.at} />} ·{" "}
          {printable([stall.name, stall.project, describeLoss(stall)].filter(Boolean).join(" · "))}
          {stall.chat && (
            <>
              {" "}
              · <ChatLink of={stall} at={stall.at} />
            </>
          )}
          <p>{printable(stall.evidence)}</p>
          <p>{markCode(stall.advice)}</p>
        </li>
      ))}
    </ul>
  );
}

/** Shows the text between backticks as code. After the split, those are the parts with an odd index. */
function markCode(text: string): (JSX.Element | string)[] {
  return text.split("`").map((part, index) => (index % 2 === 1 ? <code key={part}>{part}</code> : part));
}
