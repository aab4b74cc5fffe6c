import { sql } from 'drizzle-orm';
import type { Ending } from '../../advice/fix.js';
import type { Judgement } from '../../model/judgement.js';
import { type Db, queryRows } from '../db.js';
import { millis, texts } from '../sql.js';

export type EndedFlake = Pick<Judgement, 'verdict' | 'occurrences'> & { id: string; repo: string; endings: Ending[] };

/** `failingIn`: those of one repo, or with null of any, that are not resolved. */
export type Among = { ids: string[] } | { failingIn: number | null };

/** The flakes with an issue that is closed or once was. An issue stays tied to a flake that has since been merged. */
export function endedFlakes(db: Db, among: Among): Promise<EndedFlake[]> {
  const wanted =
    'ids' in among
      ? sql`k.id = any(${texts(among.ids)})`
      : sql`k.verdict <> 'resolved' ${among.failingIn === null ? sql`` : sql`and k.repo_id = ${among.failingIn}`}`;
  return queryRows<EndedFlake>(
    db,
    sql`select k.id, repos.name as repo, k.verdict, k.judgement -> 'occurrences' as occurrences, endings
        from (
          select coalesce(tied.merged_into, tied.id) as id,
            jsonb_agg(jsonb_build_object('fix', i.fix, 'closing', i.closing,
              'closedAt', ${millis(sql`i.closed_at`)}, 'recurredAt', ${millis(sql`t.recurred_at`)})) as endings
          from flake_issues t
          join tracker_issues i using (tracker, number)
          join flakes tied on tied.id = t.flake_id
          where t.retired is null and i.gone is null
            and (i.state = 'closed' or i.fix is not null or t.recurred_at is not null)
            ${'ids' in among ? sql`and coalesce(tied.merged_into, tied.id) = any(${texts(among.ids)})` : sql``}
          group by 1
        ) ended
        join flakes k using (id)
        join repos on repos.id = k.repo_id
        where k.verdict is not null and ${wanted}`,
  );
}
