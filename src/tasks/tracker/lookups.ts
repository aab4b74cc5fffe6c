import { branchesOf, hasEnded, hasReached, nextToCompare } from '../../advice/fix.js';
import type { LinkedIssue, Situation } from '../../issues/actions.js';
import { reasonToClose } from '../../issues/close-reasons.js';
import { backportsOf, classifyClosing, lastSpokenAt } from '../../issues/closing.js';
import { governing, provenRuns, standingKey } from '../../issues/lifecycle.js';
import { withLink } from '../../issues/links.js';
import { readCommentMarker } from '../../issues/marker.js';
import type { Closer, Closing, Fix, MirroredIssue, Standing } from '../../model/issue.js';
import { DAY, type Instant, MINUTE } from '../../model/time.js';
import { isCorroborated } from '../../model/witness.js';
import { basesTested } from '../../store/queries/endings.js';
import { rethrowIfGeneral } from './failures.js';
import type { FlakeState, Session } from './session.js';

/** Of a flake's proven failures, the newest this many are compared with a fix. */
const RUNS_COMPARED = 20;
const NOT_BY_A_COMMIT: Closer = { commit: null, duplicateUrl: null };

/** What a closing means for this repo, whose code and whose tracker are the only ones that we can reason about. */
function withinReach(closing: Closing, issue: MirroredIssue, repo: string): Closing {
  if (closing.kind === 'duplicate' && issue.movedTo && issue.movedTo.number !== issue.number) {
    return { kind: 'duplicate', of: null };
  }
  const isForeignFix = closing.kind === 'fixed' && (closing.repo ?? repo).toLowerCase() !== repo.toLowerCase();
  return isForeignFix ? { kind: 'other' } : closing;
}

function fixAfter(closing: Closing, { fix, closedAt, updatedAt }: MirroredIssue): Fix | null {
  if (closing.kind !== 'fixed' || closing.commit === fix?.commit) return fix;
  return { commit: closing.commit, pull: closing.pull, repo: closing.repo, at: closedAt ?? updatedAt, standings: {} };
}

/** Finds out why an issue was closed. If that stays unknown, it says so in the mirror and throws the cause. */
export async function lookUpClosing(session: Session, number: number): Promise<void> {
  const remote = await session.mirror.reread(number);
  const issue = session.mirror.get(number);
  if (typeof remote === 'string' || issue?.state !== 'closed') return;

  const comments = (await session.mirror.comments(issue)).slice(issue.spentComments);
  const weClosedIt = comments.some(
    ({ author, body }) => issue.openedFor && author === issue.author && readCommentMarker(body)?.startsWith('close:'),
  );
  let failure: unknown;
  const closer = weClosedIt
    ? NOT_BY_A_COMMIT
    : await session.tracker.closer(remote).catch((error: unknown) => {
        rethrowIfGeneral(error);
        failure = error;
        return null;
      });
  const others = comments.filter(({ body }) => readCommentMarker(body) === null);
  const closing = withinReach(classifyClosing(remote, others, closer), issue, session.repo.repo);
  await session.mirror.put({ ...issue, closing, fix: fixAfter(closing, issue) });
  if (closing.kind === 'unknown') throw failure;
}

type Tested = { base: string; branch: string | null };

/** `ported` says that the branch has a backport, whether or not this base does. */
async function standingOf({ code }: Session, fix: Fix, { base, branch }: Tested): Promise<Standing | 'ported'> {
  if (await code.contains(base, fix.commit)) return 'contains';
  if (branch === null || ['main', 'master'].includes(branch) || branch === (await code.defaultBranch()))
    return 'predates';

  const backports = backportsOf(fix, await code.branchPulls(branch, fix.at));
  for (const { mergedAs } of backports) {
    if (mergedAs && (await code.contains(base, mergedAs))) return 'contains';
  }
  return backports.length > 0 ? 'ported' : 'unported';
}

/** Compares the bases of proven failures with the fix. One that cannot be compared holds up no other. */
async function lookUpStandings(
  session: Session,
  flake: FlakeState,
  { link, issue }: LinkedIssue,
  fix: Fix,
): Promise<void> {
  const standings = { ...fix.standings };
  const failures = new Map<string, unknown>();
  let { needsBackport } = link;
  const runs = provenRuns(flake.judgement).slice(0, RUNS_COMPARED);
  const isShownBack = (): boolean => isCorroborated(runs.filter((run) => standings[standingKey(run)] === 'contains'));

  for (const run of runs) {
    const key = standingKey(run);
    if (isShownBack()) return;
    if (run.base === null || standings[key] || failures.has(key)) continue;
    try {
      const standing = await standingOf(session, fix, { base: run.base, branch: run.branch });
      standings[key] = standing === 'ported' ? 'predates' : standing;
      await session.mirror.put({ ...issue, fix: { ...fix, standings } });
      if (standing !== 'ported' || !needsBackport.some((branch) => branch === run.branch)) continue;
      needsBackport = needsBackport.filter((branch) => branch !== run.branch);
      flake.links = withLink(flake.links, { ...link, needsBackport });
    } catch (error) {
      rethrowIfGeneral(error);
      failures.set(key, error);
    }
  }
  const [failure] = failures.values();
  if (failure && !isShownBack()) throw failure;
}

/**
 * Learns which runs hold the flake's latest fix, beyond what a decision needs: pages count the clean ones. Nothing
 * waits for this, so what cannot be compared stays unknown.
 */
async function followFix(session: Session, { judgement }: FlakeState, linked: LinkedIssue[]): Promise<void> {
  const { context, scope, mirror } = session;
  const [latest] = linked.filter(hasEnded).sort((a, b) => (b.issue.fix?.at ?? 0) - (a.issue.fix?.at ?? 0));
  const issue = latest && mirror.get(latest.issue.number);
  if (!issue?.fix) return;
  const fix = structuredClone(issue.fix);
  const lacking = branchesOf(judgement).filter((branch) => !hasReached(fix, branch));
  const bases = lacking.length > 0 ? await basesTested(context.db, scope.repoId, lacking, fix.at) : [];
  const tried = new Set<string>();
  while (tried.size < RUNS_COMPARED) {
    const next = nextToCompare(fix, judgement, bases).find((each) => !tried.has(standingKey(each)));
    if (!next?.base) return;
    tried.add(standingKey(next));
    const standing = await standingOf(session, fix, { base: next.base, branch: next.branch }).catch(rethrowIfGeneral);
    if (!standing) continue;
    fix.standings[standingKey(next)] = standing === 'ported' ? 'predates' : standing;
    await mirror.put({ ...issue, fix });
  }
}

/** No listing tells of a deletion or a transfer, or of what became of an issue since. */
function isDueForReading({ link, issue }: LinkedIssue, now: Instant): boolean {
  if (issue.gone === 'deleted' || link.retired) return false;
  // The change that an owed comment goes with may have been made.
  if (link.owed && link.owed.state !== issue.state) return true;
  return now - issue.readAt > (issue.gone || issue.movedTo ? 10 * MINUTE : DAY);
}

export const lacksClosing = (issue: MirroredIssue | undefined): boolean =>
  issue?.state === 'closed' && !issue.gone && (issue.closing?.kind ?? 'unknown') === 'unknown';

export async function lookUpIssue(session: Session, linked: LinkedIssue): Promise<void> {
  const { number } = linked.issue;
  if (!lacksClosing(linked.issue) && isDueForReading(linked, session.context.now()))
    await session.mirror.reread(number);
  if (lacksClosing(session.mirror.get(number))) await lookUpClosing(session, number);
}

/** What the decision about the governing issue may turn on. */
export async function lookUpEvidence(session: Session, flake: FlakeState, situation: Situation): Promise<void> {
  const current = governing(situation.linked);
  if (!current || current.issue.gone) return;
  const { link, issue } = current;
  if (issue.closing?.kind === 'fixed' && issue.fix) await lookUpStandings(session, flake, current, issue.fix);
  await followFix(session, flake, situation.linked);
  const mayClose = link.origin === 'opened' && issue.state === 'open' && reasonToClose(situation, current, current);
  if (mayClose && issue.assignees.length === 0 && issue.spokenAt === null) {
    await session.mirror.put({ ...issue, spokenAt: lastSpokenAt(await session.mirror.comments(issue)) });
  }
}
