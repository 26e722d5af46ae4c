import type { JSX } from "preact";
import type { Params } from "../address.js";
import { useReport } from "../api.js";
import { Loaded } from "../parts/loaded.js";
import { LongestTurnsSection, LongestTurnsTable } from "../sections/longest-turns.js";

export function LongestTurns({ within }: { within?: Params }): JSX.Element {
  return (
    <LongestTurnsSection>
      <Loaded from={useReport("turns", within)}>
        {({ turns }) =>
          turns.length === 0 ? (
            <p class="empty">No turn began in this range.</p>
          ) : (
            <LongestTurnsTable turns={turns} first={6} />
          )
        }
      </Loaded>
    </LongestTurnsSection>
  );
}
