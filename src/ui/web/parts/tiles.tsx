import type { JSX } from "preact";
import type { Figures } from "../../../app/stats/groups.js";
import { change, HEADLINES, headlineFigure } from "../../words/activity.js";
import type { Params } from "../address.js";
import { linkTo } from "../address.js";

type Props = { readonly figures: Figures; readonly before?: Figures; readonly within?: Params };

/** The headline figures. Each leads to the rows behind it. */
export function Tiles({ figures, before, within }: Props): JSX.Element {
  return (
    <div class="tiles">
      {HEADLINES.map((one) => (
        <a
          key={one.name}
          href={
            one.name === "Agent"
              ? linkTo("profile", within)
              : linkTo("chats", { ...within, sort: `-${one.name === "Clock" ? "Active" : one.name}` })
          }
        >
          <span>{one.name}</span>
          <b>
            {headlineFigure(one, figures)}{" "}
            {before && one.of(before) && one.of(figures) !== null ? (
              <small>{change(one.of(figures), one.of(before))}</small>
            ) : null}
          </b>
          <span>{one.meaning}</span>
        </a>
      ))}
    </div>
  );
}
