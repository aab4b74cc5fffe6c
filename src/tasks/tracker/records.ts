import { withLink, withoutLink } from '../../issues/links.js';
import type { Filing, FlakeIssueLink } from '../../model/issue.js';
import type { Db } from '../../store/db.js';
import { undoDuplicate } from '../../store/flakes/merges.js';
import { withRepoLock } from '../../store/repos.js';
import { saveFiling } from '../../store/tracker/filings.js';
import {
  deleteLink,
  deleteOtherOpenings,
  loadMergesElsewhere,
  saveLink,
  type TrackerScope,
} from '../../store/tracker/links.js';
import type { FlakeState, WritingSession } from './session.js';

export async function putLink(
  { context, scope }: WritingSession,
  flake: FlakeState,
  link: FlakeIssueLink,
): Promise<void> {
  await saveLink(context.db, scope.tracker, link);
  flake.links = withLink(flake.links, link);
}

export async function putFiling(
  { context, scope }: WritingSession,
  flake: FlakeState,
  fields: Partial<Filing>,
): Promise<void> {
  const news = Object.entries(fields).filter(([name, value]) => Reflect.get(flake.filing, name) !== value);
  if (news.length > 0) await saveFiling(context.db, scope.tracker, flake.id, Object.fromEntries(news));
  flake.filing = { ...flake.filing, ...fields };
}

/** Stores what has changed in a flake's records, and brings `flake` up to date with it. */
export async function record(session: WritingSession, flake: FlakeState, next: FlakeState): Promise<void> {
  const { context, scope } = session;
  const dropped = next.links.reduce(withoutLink, flake.links);
  const changed = next.links.filter((link) => !flake.links.includes(link));
  if (dropped.length + changed.length > 0) {
    await context.db.transaction(async (tx) => {
      for (const link of dropped) await deleteLink(tx, scope.tracker, link);
      for (const link of changed) {
        if (link.origin === 'opened') await deleteOtherOpenings(tx, scope.tracker, link);
        await saveLink(tx, scope.tracker, link);
      }
    });
  }
  const isOpened = changed.some(
    ({ number, origin }) => origin === 'opened' && number > (flake.filing.intent?.afterNumber ?? number),
  );
  await putFiling(session, flake, { ...next.filing, ...(isOpened && { intent: null }) });
  Object.assign(flake, next, { filing: flake.filing });
}

/** A duplicate marked in another tracker, as in a trial on a scratch repository, merges nothing. Says if any did. */
export async function undoMergesElsewhere(db: Db, scope: TrackerScope): Promise<boolean> {
  const merges = await loadMergesElsewhere(db, scope);
  for (const { tracker, link } of merges) {
    await withRepoLock(db, scope.repoId, async (tx) => {
      await undoDuplicate(tx, link.mergedFlake ?? link.flakeId);
      await saveLink(tx, tracker, { ...link, mergedFlake: null });
    });
  }
  return merges.length > 0;
}
