import { type Kysely, sql } from "kysely";

const STATEMENTS = [
  // nem 0.2 took a folder in `SOMETHING-worktrees/REPOSITORY/NAME` for one of SOMETHING. Recorded as the pool's first
  // folder, it is judged among the known repositories whenever projects are named. Hooks saw their folder, so they stay.
  sql`update threads set project = threads.project || '-worktrees/' || substr(below, 1, instr(below, '/') - 1)
    from (
      select chat, name, substr(folder, length(project || '-worktrees/') + 1) as below
      from (select *, rtrim(replace(cwd, '\\', '/'), '/') as folder from threads)
      where instr(lower(folder), lower(project || '-worktrees/')) = 1 and name != '#hooks'
    ) as pooled
    where pooled.chat = threads.chat and pooled.name = threads.name and instr(below, '/') > 0`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await statement.execute(db);
}
