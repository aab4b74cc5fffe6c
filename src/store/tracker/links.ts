import { and, desc, eq, inArray, isNotNull, isNull, or, sql } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import type { Closing, IssueLink } from '../../model/issue.js';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { filings, flakeIssues, trackerIssues, trackers } from '../schema/issues.js';

function closedAs(closing: Closing | null): IssueLink['closedAs'] {
  return closing && closing.kind !== 'unknown' ? closing.kind : null;
}

/** The issue that speaks for each of these flakes, among its own and those of the flakes merged into it. */
export async function issueLinksOf(db: Db, flakeIds: string[]): Promise<Map<string, IssueLink>> {
  if (flakeIds.length === 0) return new Map();
  const asked = alias(flakes, 'asked');
  const survivor = sql`coalesce(${asked.mergedInto}, ${asked.id})`;
  const rows = await db
    .selectDistinctOn([asked.id], {
      id: asked.id,
      tracker: flakeIssues.tracker,
      number: flakeIssues.number,
      recurredAt: flakeIssues.recurredAt,
      needsBackport: flakeIssues.needsBackport,
      openedFor: trackerIssues.openedFor,
      state: trackerIssues.state,
      closedAt: trackerIssues.closedAt,
      closing: trackerIssues.closing,
      fix: trackerIssues.fix,
      movedTo: trackerIssues.movedTo,
    })
    .from(asked)
    .innerJoin(flakes, or(eq(flakes.id, survivor), eq(flakes.mergedInto, survivor)))
    .innerJoin(flakeIssues, eq(flakeIssues.flakeId, flakes.id))
    .innerJoin(
      trackerIssues,
      and(eq(trackerIssues.tracker, flakeIssues.tracker), eq(trackerIssues.number, flakeIssues.number)),
    )
    .where(and(inArray(asked.id, flakeIds), isNull(flakeIssues.retired), isNull(trackerIssues.gone)))
    .orderBy(
      asked.id,
      desc(eq(trackerIssues.state, 'open')),
      sql`coalesce(${trackerIssues.closing}->>'kind' = 'duplicate', false)`,
      desc(trackerIssues.closedAt),
      desc(flakeIssues.tiedAt),
    );
  return new Map(
    rows.map((row) => {
      const { repo, number } = row.movedTo ?? { repo: row.tracker, number: row.number };
      const link: IssueLink = {
        repo,
        number,
        url: `https://github.com/${repo}/issues/${number}`,
        state: row.state,
        ours: row.openedFor !== null,
        closedAt: row.closedAt,
        closedAs: closedAs(row.closing),
        fix: row.fix && { commit: row.fix.commit, pull: row.fix.pull, at: row.fix.at },
        recurredAt: row.recurredAt,
        needsBackport: row.needsBackport,
      };
      return [row.id, link];
    }),
  );
}

/** Why each of these flakes has no open issue although it deserves one, as of the last pass. */
export async function filingNotesOf(db: Db, flakeIds: string[]): Promise<Map<string, string>> {
  if (flakeIds.length === 0) return new Map();
  const rows = await db
    .select({ id: filings.flakeId, note: sql<string>`${filings.note}` })
    .from(filings)
    .innerJoin(flakes, eq(flakes.id, filings.flakeId))
    .where(
      and(inArray(filings.flakeId, flakeIds), isNotNull(filings.note), inArray(flakes.verdict, ['flaky', 'broken'])),
    );
  return new Map(rows.map(({ id, note }) => [id, note]));
}

export type TrackerStatus = { repo: string; syncedAt: Instant | null; error: string | null };

export function trackerStatus(db: Db): Promise<TrackerStatus[]> {
  return db
    .select({ repo: trackers.name, syncedAt: trackers.syncedAt, error: trackers.error })
    .from(trackers)
    .orderBy(trackers.name);
}
