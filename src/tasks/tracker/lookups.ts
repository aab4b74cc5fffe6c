import type { LinkedIssue, Situation } from '../../issues/actions.js';
import { reasonToClose } from '../../issues/close-reasons.js';
import { backportsOf, classifyClosing, fixBeforeClosing, isClosedByHand, lastSpokenAt } from '../../issues/closing.js';
import { governing, latestFix } from '../../issues/governing.js';
import { readCommentMarker } from '../../issues/marker.js';
import { issueKey } from '../../issues/references.js';
import type {
  Closer,
  Closing,
  Fix,
  FixStanding,
  IssueComment,
  MirroredIssue,
  RemoteIssue,
  TestedBase,
} from '../../model/issue.js';
import { hasReached, standingKey, standingTo } from '../../model/issue.js';
import { isBlameless } from '../../model/judgement.js';
import type { RunRef } from '../../model/run.js';
import { DAY, type Instant, MINUTE } from '../../model/time.js';
import { isCorroborated } from '../../model/witness.js';
import { basesTested } from '../../store/queries/endings.js';
import { pullsFixing } from '../../store/tracker/pulls.js';
import { rethrowIfGeneral } from './failures.js';
import type { Session } from './session.js';

/** The most bases that one sync compares with a flake's fix. */
const BASES_COMPARED = 40;
/** Anyone can open a PR that claims a fix, and each takes a request. */
const FIXES_READ = 8;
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

/** A backport cites the issue too, and would never be found in the default branch, so only a merge into that counts. */
async function lookUpMergedFix(
  { context, scope, code, repo }: Session,
  remote: RemoteIssue,
  issue: MirroredIssue,
  comments: IssueComment[],
): Promise<Fix | null> {
  const merges: Fix[] = [];
  for (const pull of await pullsFixing(context.db, scope.repoId, issueKey(remote), FIXES_READ)) {
    const merge = (await code.readPull(pull))?.merge;
    if (merge && (merge.branch === null || merge.branch === (await code.defaultBranch())))
      merges.push({ commit: merge.commit, pull, repo: repo.repo, at: merge.at, standings: {} });
  }
  const fix = fixBeforeClosing(issue, comments, merges);
  if (!fix) return null;
  return fix.commit === issue.fix?.commit ? issue.fix : { ...fix, closedAt: issue.closedAt ?? issue.updatedAt };
}

/** Finds out why an issue was closed. If that stays unknown, it says so in the mirror and throws the cause. */
export async function lookUpClosing(session: Session, number: number): Promise<void> {
  const remote = await session.mirror.reread(number);
  const issue = session.mirror.get(number);
  if (typeof remote === 'string' || issue?.state !== 'closed') return;

  const everyComment = await session.mirror.comments(issue);
  const comments = everyComment.slice(issue.spentComments);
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
  const told = classifyClosing(remote, others, closer);
  const isUnexplained = told.kind === 'other' && !weClosedIt && isClosedByHand(remote, others);
  const merged = isUnexplained ? await lookUpMergedFix(session, remote, issue, everyComment) : null;
  const closing: Closing = merged
    ? { kind: 'fixed', commit: merged.commit, pull: merged.pull, repo: merged.repo }
    : withinReach(told, issue, session.repo.repo);
  await session.mirror.put({ ...issue, closing, fix: merged ?? fixAfter(closing, issue) });
  if (closing.kind === 'unknown') throw failure;
}

type Tested = { base: string; branch: string | null };

async function standingOf({ code }: Session, fix: Fix, { base, branch }: Tested): Promise<FixStanding> {
  if (await code.contains(base, fix.commit)) return 'contains';
  if (branch === null || ['main', 'master'].includes(branch) || branch === (await code.defaultBranch()))
    return 'predates';

  const backports = backportsOf(fix, await code.branchPulls(branch, fix.at));
  for (const { mergedAs } of backports) {
    if (mergedAs && (await code.contains(base, mergedAs))) return 'contains';
  }
  return backports.length > 0 ? 'predates' : 'unported';
}

/**
 * Compares with the fix the bases that tell whether it worked: of the failures since, newest first, until they show the
 * flake to be back, and on each branch up to the first that has it. One that cannot be compared holds up no other. A
 * failure is thrown only if a decision waits for it.
 */
async function lookUpStandings(session: Session, situation: Situation, known: Fix): Promise<void> {
  const { context, scope, mirror } = session;
  const holder = situation.linked.find(({ issue }) => issue.fix === known)?.issue;
  if (!holder) return;
  const fix = structuredClone(known);
  const failures = situation.failures.filter(
    ({ run, attribution }) => attribution !== 'own' && run.finishedAt > fix.at,
  );
  const blameless = failures
    .filter(isBlameless)
    .map(({ run }) => run)
    .reverse();
  const lacking = [...new Set(situation.failures.flatMap(({ run }) => run.branch ?? []))].filter(
    (branch) => !hasReached(fix, branch),
  );
  const bases = lacking.length > 0 ? await basesTested(context.db, scope.repoId, lacking, fix.at) : [];
  const isShownBack = (branch: string | null, since = 0): boolean =>
    isCorroborated(
      blameless.filter((run) => run.branch === branch && run.startedAt >= since && standingTo(fix, run) === 'contains'),
    );
  const wanted = (): TestedBase[] => [
    ...[...blameless, ...failures.map(({ run }) => run).reverse()].filter(
      (run) => !isShownBack(run.branch, run.startedAt),
    ),
    ...bases.filter(({ branch }) => !hasReached(fix, branch)),
  ];

  const tried = new Set<string>();
  let failure: { run: RunRef; error: unknown } | undefined;
  while (tried.size < BASES_COMPARED) {
    const next = wanted().find(
      (each) => each.base && !fix.standings[standingKey(each)] && !tried.has(standingKey(each)),
    );
    if (!next?.base) break;
    tried.add(standingKey(next));
    try {
      fix.standings[standingKey(next)] = await standingOf(session, fix, { base: next.base, branch: next.branch });
      await mirror.put({ ...holder, fix });
    } catch (error) {
      rethrowIfGeneral(error);
      const run = blameless.find((each) => each === next);
      failure ??= run && { run, error };
    }
  }
  if (failure && holder.state === 'closed' && !isShownBack(failure.run.branch)) throw failure.error;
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
export async function lookUpEvidence(session: Session, situation: Situation): Promise<void> {
  const current = governing(situation.linked);
  if (!current || current.issue.gone) return;
  const { link, issue } = current;
  const fix = latestFix(situation.linked);
  if (fix) await lookUpStandings(session, situation, fix);
  const mayClose = link.origin === 'opened' && issue.state === 'open' && reasonToClose(situation, current, current);
  if (mayClose && issue.assignees.length === 0 && issue.spokenAt === null) {
    await session.mirror.put({
      ...(session.mirror.get(issue.number) ?? issue),
      spokenAt: lastSpokenAt(await session.mirror.comments(issue)),
    });
  }
}
