/** The public views. They are made anew with the derived rows, so a change needs a new `DERIVATION_VERSION`. */

import { type RawBuilder, sql } from "kysely";
import type { Cause } from "../core/causes/causes.js";
import { CAUSES } from "../core/causes/causes.js";
import type { Db } from "./schema.js";

const iso = (column: string): RawBuilder<string> =>
  sql`strftime('%Y-%m-%dT%H:%M:%fZ', ${sql.ref(column)} / 1000.0, 'unixepoch')`;

const causes = (...names: readonly Cause[]): RawBuilder<number> =>
  sql.raw(`(${names.map((name) => `json_extract(causes_ms, '$[${CAUSES.indexOf(name)}]')`).join(" + ")}) / 1000.0`);

const causeColumn = (name: Cause): RawBuilder<number> =>
  sql`${name === "approval" ? causes(name, "approval_inferred") : causes(name)} as ${sql.ref(`${name}_s`)}`;

const VIEWS = {
  /** What the others share. These two are not public. */
  shown_chats: sql`
    select id, coalesce(project_names.name, '(no project)') as project, source, first_ms, last_ms, cost_usd,
      case when not exists (select 1 from meta where name = 'hides titles') then title end as title
    from chats left join project_names using (location)
    where first_ms is not null and id not in hidden_chats`,

  current_profiles: sql`select chat, ordinal, causes_ms from profiles join chats on id = chat where has_profiles`,

  nem_chats: sql`
    select id as chat, project, source, title,
      (select total(end_ms - start_ms) from intervals where chat = id) / 1000.0 as active_s,
      (select total(end_ms - start_ms) from intervals where chat = id and not waiting) / 1000.0 as agent_s,
      (select total(end_ms - start_ms) from intervals where chat = id and waiting) / 1000.0 as human_s,
      ${iso("first_ms")} as first, ${iso("last_ms")} as last,
      (select count(*) from turns where chat = id) as turns,
      (select count(*) from turns where chat = id and finished) as finished_turns,
      cost_usd
    from shown_chats`,
  nem_turns: sql`
    select chat, project, source, model, ${iso("started_at_ms")} as started_at, duration_ms / 1000.0 as duration_s,
      blocked_ms / 1000.0 as blocked_s, trigger, outcome, tool_calls, branch, finished, version,
      ${causes(...CAUSES)} as agent_s, ${sql.join(CAUSES.map(causeColumn))}
    from turns join shown_chats on id = turns.chat left join current_profiles using (chat, ordinal)`,
  nem_intervals: sql`
    select chat, project, case when waiting then 'human' else 'agent' end as who,
      ${iso("start_ms")} as started_at, ${iso("end_ms")} as ended_at, (end_ms - start_ms) / 1000.0 as duration_s
    from intervals join shown_chats on id = chat
    where end_ms > start_ms`,
  nem_calls: sql`
    select chat, project, tool, ${iso("started_at_ms")} as started_at, duration_ms / 1000.0 as duration_s, failed,
      command, ran_ms / 1000.0 as ran_s, approval_ms / 1000.0 as approval_s
    from calls join shown_chats on id = chat`,
};

export const PUBLIC_VIEWS = Object.keys(VIEWS).filter((name) => name.startsWith("nem_"));

export async function createViews(db: Db): Promise<void> {
  for (const [name, query] of Object.entries(VIEWS)) {
    await sql`drop view if exists ${sql.table(name)}`.execute(db);
    await sql`create view ${sql.table(name)} as ${query}`.execute(db);
  }
}
