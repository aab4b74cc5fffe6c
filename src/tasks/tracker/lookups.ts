import { baseContains, listBranchPulls, readCloser } from '../../github/fixes.js';
import { listComments } from '../../github/issues.js';
import { readRepository } from '../../github/repository.js';
import type { Tied } from '../../issues/actions.js';
import { backportsOf, classifyClosing, isBot } from '../../issues/closing.js';
import { provenRuns, standingKey } from '../../issues/lifecycle.js';
import { readCommentMarker } from '../../issues/marker.js';
import { addressOf } from '../../issues/mirror.js';
import type { Closer, Closing, Fix, IssueComment, MirroredIssue, Standing } from '../../model/issue.js';
import type { Dossier } from './ledger.js';
import { reread } from './observe.js';
import { endsPass, type OnlinePass } from './pass.js';

/** Of a flake's proven failures, the newest this many are compared with a fix. */
const RUNS_COMPARED = 20;
const NOT_BY_A_COMMIT: Closer = { commit: null, duplicateUrl: null };

async function commentsOn({ github }: OnlinePass, issue: MirroredIssue): Promise<IssueComment[]> {
  return listComments(github, addressOf(github.repo, issue));
}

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
export async function lookUpClosing(pass: OnlinePass, number: number): Promise<void> {
  const remote = await reread(pass, number);
  const issue = pass.ledger.issues.get(number);
  if (typeof remote === 'string' || issue?.state !== 'closed') return;

  const comments = (await commentsOn(pass, issue)).slice(issue.spentComments);
  const weClosedIt = comments.some(
    ({ author, body }) => issue.openedFor && author === issue.author && readCommentMarker(body)?.startsWith('close:'),
  );
  let failure: unknown;
  const closer = weClosedIt
    ? NOT_BY_A_COMMIT
    : await readCloser(pass.github, remote).catch((error: unknown) => {
        if (endsPass(error)) throw error;
        failure = error;
        return null;
      });
  const others = comments.filter(({ body }) => readCommentMarker(body) === null);
  const closing = withinReach(classifyClosing(remote, others, closer), issue, pass.repo.repo);
  await pass.ledger.putIssues([{ ...issue, closing, fix: fixAfter(closing, issue) }]);
  if (closing.kind === 'unknown') throw failure;
}

/** Finds out when a person last wrote on an issue. */
export async function lookUpConversation(pass: OnlinePass, issue: MirroredIssue): Promise<void> {
  const comments = await commentsOn(pass, issue);
  const last = comments.findLast(({ author, body }) => !isBot(author) && readCommentMarker(body) === null);
  await pass.ledger.putIssues([{ ...issue, spokenAt: last?.createdAt ?? 0 }]);
}

type Tested = { base: string; branch: string | null };

async function isReleaseBranch({ github, repo }: OnlinePass, branch: string): Promise<boolean> {
  if (branch === 'main' || branch === 'master') return false;
  return (await readRepository(github, repo.repo))?.defaultBranch !== branch;
}

/** `ported` says that the branch has a backport, whether or not this base does. */
async function standingOf(pass: OnlinePass, fix: Fix, { base, branch }: Tested): Promise<Standing | 'ported'> {
  const { github, repo } = pass;
  if (await baseContains(github, repo.repo, base, fix.commit)) return 'contains';
  if (branch === null || !(await isReleaseBranch(pass, branch))) return 'predates';

  const backports = backportsOf(fix, await listBranchPulls(github, { repo: repo.repo, branch, since: fix.at }));
  for (const { mergedAs } of backports) {
    if (mergedAs && (await baseContains(github, repo.repo, base, mergedAs))) return 'contains';
  }
  return backports.length > 0 ? 'ported' : 'unported';
}

/** Compares the bases of proven failures with the fix. One that cannot be compared holds up no other. */
export async function lookUpStandings(
  pass: OnlinePass,
  dossier: Dossier,
  { tie, issue }: Tied,
  fix: Fix,
): Promise<void> {
  const standings = { ...fix.standings };
  const failures = new Map<string, unknown>();
  let { needsBackport } = tie;

  for (const run of provenRuns(dossier.judgement).slice(0, RUNS_COMPARED)) {
    const key = standingKey(run);
    if (standings[key] === 'contains') return;
    if (run.base === null || standings[key] || failures.has(key)) continue;
    try {
      const standing = await standingOf(pass, fix, { base: run.base, branch: run.branch });
      standings[key] = standing === 'ported' ? 'predates' : standing;
      await pass.ledger.putIssues([{ ...issue, fix: { ...fix, standings } }]);
      if (standing === 'contains') return;
      if (standing !== 'ported' || !needsBackport.some((branch) => branch === run.branch)) continue;
      needsBackport = needsBackport.filter((branch) => branch !== run.branch);
      await pass.ledger.putTie(dossier, { ...tie, needsBackport });
    } catch (error) {
      if (endsPass(error)) throw error;
      failures.set(key, error);
    }
  }
  const [failure] = failures.values();
  if (failure) throw failure;
}
