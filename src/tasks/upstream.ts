import { setTimeout as sleep } from 'node:timers/promises';
import { findRepo, type RepoConfig, trackerKeyOf, trackerOf } from '../config/config.js';
import type { Context } from '../context.js';
import { findCoveringIssue, issuesNamingTest } from '../issues/adoption/index.js';
import { addressOf, RECENTLY_CLOSED } from '../issues/mirror.js';
import type { Quoted } from '../model/flake.js';
import type { MirroredIssue } from '../model/issue.js';
import { DAY } from '../model/time.js';
import { TrackerError } from '../model/tracker.js';
import { matchFailures } from '../store/flakes/placement.js';
import { loadQuoted } from '../store/flakes/reports.js';
import { listUnsearched, loadFinds, saveSearch, stateOfFlakes } from '../store/flakes/upstream.js';
import { flakesByIds } from '../store/queries/flakes.js';
import { findRepoId } from '../store/repos.js';
import { loadAllIssues } from '../store/tracker/mirror.js';
import { groupingRulesOf } from '../views/splits.js';
import { describeFailure, SyncOver } from './tracker/failures.js';
import { lacksClosing, lookUpClosing } from './tracker/lookups.js';
import { refresh } from './tracker/refresh.js';
import { openSession, type Session } from './tracker/session.js';
import { Writer } from './tracker/writer.js';

const FLAKES_A_PASS = 50;
const SAMPLES_TRIED = 3;
const OLD_ISSUES_READ = 3;
/** Stands for the id of an upstream that is not watched, and so has no flakes or intents. */
const NOT_WATCHED = -1;

/** This session is never handed to the steps that write. */
async function openUpstream(
  context: Context,
  repo: RepoConfig,
  upstream: RepoConfig,
  writer: Writer | null,
): Promise<Session> {
  const { forge, config, db } = context;
  // An App is installed downstream, and may read any public repository from there.
  const signInAt = trackerOf(findRepo(config, upstream.repo) ?? repo);
  const guest = { ...context, forge: { ...forge, tracker: (name: string) => forge.tracker(name, signInAt) } };
  const repoId = (await findRepoId(db, upstream.repo)) ?? NOT_WATCHED;
  return openSession(guest, upstream, { repoId, writer, isOnline: writer !== null });
}

/** Only what is more than a suspect counts: anyone can open a PR upstream and make it fail in any way. */
async function upstreamFlake({ context, repo, scope }: Session, { samples }: Quoted): Promise<string | null> {
  if (!findRepo(context.config, repo.repo)) return null;
  for (const sample of samples.slice(0, SAMPLES_TRIED)) {
    const [id] = await matchFailures(context.db, scope.repoId, [sample], await groupingRulesOf(context.db, repo));
    const [flake] = id ? await flakesByIds(context.db, [id]) : [];
    if (flake && flake.verdict !== 'suspect' && !flake.hasSoleAuthor) return flake.id;
  }
  return null;
}

/** A downstream lags, so what was fixed long ago matters. The mirror has only the start of such an issue. */
async function oldIssuesNaming(session: Session, report: Quoted, old: MirroredIssue[]): Promise<MirroredIssue[]> {
  const naming = new Set(report.tests[0] && issuesNamingTest(report.tests[0].name, old));
  const whole: MirroredIssue[] = [];
  for (const issue of old.filter(({ number }) => naming.has(number)).slice(0, OLD_ISSUES_READ)) {
    const remote = session.isOnline && (await session.tracker.read(addressOf(session.scope.tracker, issue)));
    if (typeof remote !== 'string') whole.push(remote ? { ...issue, body: remote.body } : issue);
  }
  return whole;
}

async function upstreamIssue(session: Session, report: Quoted, issues: MirroredIssue[]): Promise<number | null> {
  const isOld = ({ closedAt }: MirroredIssue): boolean =>
    closedAt !== null && session.context.now() - closedAt > RECENTLY_CLOSED;
  const evidence = { failures: report.samples, runs: [], tests: report.tests };
  return (
    findCoveringIssue(
      evidence,
      issues.filter((issue) => !isOld(issue)),
    ) ?? findCoveringIssue(evidence, await oldIssuesNaming(session, report, issues.filter(isOld)))
  );
}

async function searchFlakes(session: Session, repoId: number, limit: number): Promise<void> {
  const { context, repo, scope, mirror, writer, isOnline } = session;
  const { db } = context;
  const { revision } = await mirror.listing();
  // The day is part of it so that a new release's matching gets its turn.
  const state = [
    scope.tracker,
    revision,
    isOnline,
    await stateOfFlakes(db, scope.repoId),
    Math.floor(context.now() / DAY),
  ];
  const unsearched = await listUnsearched(db, repoId, state.join(), limit);
  const issues = unsearched.length > 0 ? await loadAllIssues(db, scope.tracker) : [];
  for (const { id, inputs } of unsearched) {
    await writer?.checkpoint();
    const report = await loadQuoted(db, id, context.now() + DAY);
    const flakeId = await upstreamFlake(session, report);
    // The two repos may share a tracker.
    const others = issues.filter(({ openedFor }) => openedFor !== id);
    const issue = await upstreamIssue(session, report, others);
    await saveSearch(db, id, { repo: repo.repo, issue, flakeId, inputs });
  }
}

/** Finds out what closed each issue that was found. One that is a duplicate leads on to its original. */
async function lookUpFixes(session: Session, repoId: number): Promise<void> {
  const { context, mirror, writer } = session;
  const numbers = new Set((await loadFinds(context.db, repoId)).flatMap(({ search }) => search.issue ?? []));
  await mirror.load([...numbers]);
  for (const number of numbers) {
    await writer?.checkpoint();
    await mirror.load([number]);
    if (lacksClosing(mirror.get(number))) await lookUpClosing(session, number);
    const closing = mirror.get(number)?.closing;
    if (closing?.kind === 'duplicate' && closing.of !== null) numbers.add(closing.of);
  }
}

/**
 * Searches a repo's upstream for its flakes, and stores what it finds. It only reads there, and a fault there holds up
 * nothing here. Unless `isBounded`, it goes on for as long as it takes.
 */
export async function searchUpstream(context: Context, repo: RepoConfig, { isBounded = false } = {}): Promise<void> {
  const { config, db, forge, log, now } = context;
  const repoId = repo.upstream ? await findRepoId(db, repo.repo) : null;
  if (!repo.upstream || repoId === null) return;
  const watched = findRepo(config, repo.upstream);
  const upstream = watched ?? { ...repo, repo: repo.upstream, issues: { ...repo.issues, repo: undefined } };
  const limit = isBounded ? FLAKES_A_PASS : 2 ** 31 - 1;
  const searchOffline = async () => searchFlakes(await openUpstream(context, repo, upstream, null), repoId, limit);
  if (!forge.hasCredentials) return searchOffline();

  const writer = await Writer.take(context, trackerKeyOf(upstream), { wait: sleep, isBounded });
  if (!writer) return searchOffline();
  // A watched upstream's own sync keeps this record.
  let outcome: Parameters<Writer['release']>[0] = {};
  try {
    if ((writer.row.blockedUntil ?? 0) > now()) return await searchOffline();
    const session = { ...(await openUpstream(context, repo, upstream, writer)), writer };
    await refresh(session);
    if (!watched) outcome = { syncedAt: now(), error: null };
    await searchFlakes(session, repoId, limit);
    await lookUpFixes(session, repoId);
  } catch (error) {
    if (error instanceof SyncOver) return;
    if (!(error instanceof TrackerError)) throw error;
    log.warn('upstream not read', { repo: upstream.repo, error: describeFailure(error) });
    if (error.waitMs !== null) outcome = { blockedUntil: now() + error.waitMs };
    await searchOffline();
  } finally {
    await writer.release(outcome);
  }
}
