import { and, eq, getTableColumns, gt, inArray, isNotNull, isNull, ne, not, or, sql } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import type { LinkedIssue } from '../../issues/actions.js';
import type { OpenedIssue } from '../../issues/caps.js';
import { TOGETHER_WINDOW } from '../../judge/together.js';
import { asOf } from '../../judge/watch.js';
import type { FlakeIssueLink } from '../../model/issue.js';
import type { AttributedRun, CurrentJudgement, Judgement, Verdict } from '../../model/judgement.js';
import { LONGEST_PROOF, QUIET_PERIOD } from '../../model/thresholds.js';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { hasSecondWitness } from '../flakes/verdicts.js';
import { isAmong } from '../queries/filters.js';
import { loadWatches } from '../runs/watch.js';
import { flakes } from '../schema/flakes.js';
import { flakeIssues, trackerIssues } from '../schema/issues.js';
import { repos } from '../schema/repos.js';
import { survivorOf, texts, timestamp } from '../sql.js';
import { issueColumns } from './mirror.js';

/** One repo's share of a tracker. */
export type TrackerScope = { repoId: number; tracker: string };
/** `failures` are given where the judgement is not the stored one. */
export type TrackedFlake = {
  id: string;
  ruleIssue: number | null;
  judgement: CurrentJudgement;
  failures?: AttributedRun[];
};

const { tracker: _, ...linkColumns } = getTableColumns(flakeIssues);
export const survivor = survivorOf(flakes);
const linkedIssue = and(eq(trackerIssues.tracker, flakeIssues.tracker), eq(trackerIssues.number, flakeIssues.number));
const ownLink = and(linkedIssue, eq(flakeIssues.origin, 'opened'));
export const isNotSplit = sql`${flakeIssues.retired} is distinct from 'split'`;
/** The ids of the survivors of all flakes that are linked to an issue. Few flakes are merged, and only those are read. */
export const FLAKES_WITH_LINKS = sql`select coalesce(merged.merged_into, link.flake_id) from ${flakeIssues} link
  left join ${flakes} merged on merged.id = link.flake_id and merged.merged_into is not null`;
const flakeOfIssue = sql`coalesce(${flakeIssues.flakeId}, ${trackerIssues.openedFor})`;
const oursIn = (tracker: string) => and(eq(trackerIssues.tracker, tracker), isNotNull(trackerIssues.openedFor));
const owners = alias(flakes, 'owners');
const ownerHasFailures = sql<boolean>`(${owners.id} is not null and (${owners.verdict} is not null
  or exists (select from failures where failures.flake_id = ${owners.id})))`;

/** The flakes that a sync looks at: those that fail or lately did, and those with an issue that is not at rest or may cover others. */
export async function loadTrackedFlakes(
  db: Db,
  { repoId, tracker }: TrackerScope,
  { min_failures }: { min_failures: number },
  now: Instant,
): Promise<TrackedFlake[]> {
  const hasJustStopped = and(eq(flakes.verdict, 'resolved'), gt(flakes.lastSeen, now - QUIET_PERIOD));
  const isCurrent = or(inArray(flakes.verdict, ['flaky', 'broken']), hasJustStopped);
  const unsettled = db
    .select({ id: survivor })
    .from(trackerIssues)
    .leftJoin(flakeIssues, linkedIssue)
    .innerJoin(flakes, eq(flakes.id, flakeOfIssue))
    .innerJoin(owners, eq(owners.id, survivor))
    .where(
      and(
        eq(trackerIssues.tracker, tracker),
        isNull(trackerIssues.gone),
        or(
          isNull(trackerIssues.closing),
          gt(owners.lastSeen, now - TOGETHER_WINDOW),
          isNotNull(flakeIssues.owed),
          and(isNotNull(trackerIssues.fix), gt(owners.lastSeen, now - LONGEST_PROOF)),
        ),
      ),
    );
  const stored = await db
    .select({ id: flakes.id, ruleIssue: flakes.ruleIssue, judgement: sql<Judgement>`${flakes.judgement}` })
    .from(flakes)
    .where(
      and(
        eq(flakes.repoId, repoId),
        isNull(flakes.mergedInto),
        isNotNull(flakes.verdict),
        or(
          and(isCurrent, min_failures > 1 ? hasSecondWitness : undefined),
          isNotNull(flakes.ruleIssue),
          inArray(flakes.id, unsettled),
        ),
      ),
    )
    .orderBy(sql`${flakes.rank} desc`, flakes.id);
  const watches = await loadWatches(db, repoId, now, [...new Set(stored.flatMap(({ judgement }) => judgement.jobs))]);
  return stored.map((flake) => ({ ...flake, judgement: asOf(flake.judgement, watches, now) }));
}

export async function isDirty(db: Db, flakeId: string): Promise<boolean> {
  return (await db.$count(flakes, and(eq(flakes.id, flakeId), gt(flakes.dirty, 0)))) > 0;
}

/** An issue of ours with no link, or whose flake has lost its failures. `owner` is null if its flake is unknown. */
export type LooseIssue = { number: number; link: FlakeIssueLink | null; owner: string | null; hasFailures: boolean };

export function loadLooseIssues(db: Db, { repoId, tracker }: TrackerScope): Promise<LooseIssue[]> {
  return db
    .select({ number: trackerIssues.number, link: linkColumns, owner: owners.id, hasFailures: ownerHasFailures })
    .from(trackerIssues)
    .leftJoin(flakeIssues, ownLink)
    .leftJoin(flakes, eq(flakes.id, flakeOfIssue))
    .leftJoin(owners, eq(owners.id, survivor))
    .where(
      and(
        oursIn(tracker),
        isNull(flakeIssues.retired),
        or(isNull(flakes.id), eq(flakes.repoId, repoId)),
        or(isNull(flakeIssues.number), not(ownerHasFailures)),
      ),
    )
    .orderBy(trackerIssues.number);
}

/** With the links of the flakes merged into these. */
export function loadLinks(
  db: Db,
  tracker: string,
  flakeIds: string[],
): Promise<{ owner: string; link: FlakeIssueLink }[]> {
  const ids = texts(flakeIds);
  return db
    .select({ owner: survivor, link: linkColumns })
    .from(flakeIssues)
    .innerJoin(flakes, eq(flakes.id, flakeIssues.flakeId))
    .where(and(eq(flakeIssues.tracker, tracker), sql`${survivor} = any(${ids})`))
    .orderBy(flakeIssues.number, flakeIssues.linkedAt);
}

type IssueOfFlake = LinkedIssue & { id: string; repo: string; tracker: string };

/** In every tracker, with the issues of all that share a survivor with each flake. Bodies are left out. */
export function loadIssuesOf(db: Db, flakeIds: string[]): Promise<IssueOfFlake[]> {
  const asked = alias(flakes, 'asked');
  const owner = survivorOf(asked);
  const issue = { ...issueColumns, body: sql<string>`''` };
  return db
    .select({ id: asked.id, repo: repos.name, tracker: flakeIssues.tracker, link: linkColumns, issue })
    .from(asked)
    .innerJoin(repos, eq(repos.id, asked.repoId))
    .innerJoin(flakes, or(eq(flakes.id, owner), eq(flakes.mergedInto, owner)))
    .innerJoin(flakeIssues, eq(flakeIssues.flakeId, flakes.id))
    .innerJoin(trackerIssues, linkedIssue)
    .where(isAmong(asked.id, sql`select unnest(${texts(flakeIds)})`));
}

export async function saveLink(db: Db, tracker: string, link: FlakeIssueLink): Promise<void> {
  await db
    .insert(flakeIssues)
    .values({ ...link, tracker })
    .onConflictDoUpdate({ target: [flakeIssues.flakeId, flakeIssues.tracker, flakeIssues.number], set: link });
}

/** An issue that we opened belongs to one flake: the one that has taken it up last. */
export async function deleteOtherOpenings(db: Db, tracker: string, { flakeId, number }: FlakeIssueLink): Promise<void> {
  const isOther = and(eq(flakeIssues.origin, 'opened'), ne(flakeIssues.flakeId, flakeId));
  await db.delete(flakeIssues).where(and(eq(flakeIssues.tracker, tracker), eq(flakeIssues.number, number), isOther));
}

export async function deleteLink(db: Db, tracker: string, { flakeId, number }: FlakeIssueLink): Promise<void> {
  await db
    .delete(flakeIssues)
    .where(and(eq(flakeIssues.flakeId, flakeId), eq(flakeIssues.tracker, tracker), eq(flakeIssues.number, number)));
}

/** Another flake of the repo that this issue is about, in its own right and not as the target of a duplicate. */
export async function otherFlakeOf(
  db: Db,
  scope: TrackerScope,
  number: number,
  flakeId: string,
): Promise<string | null> {
  const [row] = await db
    .select({ id: survivor })
    .from(flakeIssues)
    .innerJoin(flakes, eq(flakes.id, flakeIssues.flakeId))
    .where(
      and(
        eq(flakeIssues.tracker, scope.tracker),
        eq(flakeIssues.number, number),
        ne(flakeIssues.origin, 'duplicate'),
        isNotSplit,
        eq(flakes.repoId, scope.repoId),
        ne(survivor, flakeId),
      ),
    )
    .orderBy(sql`${flakeIssues.origin} <> 'opened'`, flakeIssues.linkedAt, flakes.id)
    .limit(1);
  return row?.id ?? null;
}

/** The issues that we opened for the repo, that are open or were opened since then. */
export function loadOpened(db: Db, { repoId, tracker }: TrackerScope, since: Instant): Promise<OpenedIssue[]> {
  const isOpen = sql<boolean>`${and(eq(trackerIssues.state, 'open'), isNull(trackerIssues.gone))}`;
  const isRecent = sql<boolean>`coalesce(${flakeIssues.linkedAt}, ${trackerIssues.createdAt}) > ${timestamp(since)}`;
  const openedAs = sql<Verdict | null>`coalesce(${flakeIssues.written}->'context'->>'openedAs', ${owners.verdict})`;
  return db
    .select({ isOpen, isRecent, openedAs, hasFailures: ownerHasFailures })
    .from(trackerIssues)
    .leftJoin(flakeIssues, ownLink)
    .innerJoin(flakes, eq(flakes.id, flakeOfIssue))
    .innerJoin(owners, eq(owners.id, survivor))
    .where(and(oursIn(tracker), eq(flakes.repoId, repoId), or(isOpen, isRecent)));
}

/** The duplicates marked in other trackers that still keep flakes of the repo merged. */
export function loadMergesElsewhere(db: Db, scope: TrackerScope): Promise<{ tracker: string; link: FlakeIssueLink }[]> {
  return db
    .select({ tracker: flakeIssues.tracker, link: linkColumns })
    .from(flakeIssues)
    .innerJoin(flakes, eq(flakes.id, flakeIssues.mergedFlake))
    .where(and(ne(flakeIssues.tracker, scope.tracker), eq(flakes.repoId, scope.repoId)));
}

/** Whether an issue that we opened is by this account, which may be one that we no longer use. */
export async function hasOpenedIssues(db: Db, tracker: string, author: string): Promise<boolean> {
  const rows = await db
    .select({ number: trackerIssues.number })
    .from(trackerIssues)
    .where(
      and(eq(trackerIssues.tracker, tracker), isNotNull(trackerIssues.openedFor), eq(trackerIssues.author, author)),
    )
    .limit(1);
  return rows.length > 0;
}
