import { isPublic } from '../../config/environment.js';
import { canSetLabels } from '../../github/repository.js';
import type { Change, Opening } from '../../issues/actions.js';
import { isFailing } from '../../issues/lifecycle.js';
import {
  renderAdoptionComment,
  renderIssue,
  renderStateComment,
  type StateChange,
  type TextOptions,
} from '../../issues/text/index.js';
import type { FlakeReport } from '../../model/flake.js';
import type { IssueText, Written } from '../../model/issue.js';
import type { Occurrence, Verdict } from '../../model/judgement.js';
import { loadReport } from '../../store/flakes/reports.js';
import { loadOpenTitles } from '../../store/tracker/mirror.js';
import type { Dossier } from './ledger.js';
import { earlierIssues } from './matching.js';
import type { Pass } from './pass.js';

/** Well above the number of runs that a judgement cites. */
const RUNS_REMEMBERED = 200;

export function textOptions({ context: { config, env, sources }, repo }: Pick<Pass, 'context' | 'repo'>): TextOptions {
  return { config, repo, sources, quoteLogs: isPublic(config, env) };
}

/** Once a flake's runs are pruned, its verdict is all that is left, which is enough to close its issue. */
export async function reportOf({ context, repo }: Pass, { id, judgement }: Dossier): Promise<FlakeReport> {
  const report = await loadReport(context.db, id, judgement);
  if (report) return report;
  if (judgement.verdict !== 'resolved') throw new Error(`flake ${id} has lost its failures since it was judged`);
  return { id, repo: repo.repo, kind: 'test', judgement, tests: [], samples: [] };
}

/** Those from before are kept, since a judgement drops older runs and may cite them again. */
function runIds(occurrences: Occurrence[], before: number[] = []): number[] {
  return [...new Set([...occurrences.map(({ run }) => run.id), ...before])].slice(0, RUNS_REMEMBERED);
}

function written(text: IssueText, report: FlakeReport, before: Written | null, verdict: Verdict): Written {
  const { occurrences } = report.judgement;
  const proven = occurrences.filter(({ proof }) => proof !== null);
  return {
    ...text,
    verdict,
    runs: runIds(occurrences, before?.runs),
    proven: runIds(proven, before?.proven),
    context: before?.context ?? {},
  };
}

async function otherTitles({ context, ledger }: Pass, own: number | null): Promise<string[]> {
  const open = await loadOpenTitles(context.db, ledger.scope.tracker);
  return open.filter(({ number }) => number !== own).map(({ title }) => title);
}

/** `planned` holds the titles of issues that come before it and do not exist yet. */
export async function wordNewIssue(
  pass: Pass,
  report: FlakeReport,
  { supersedes }: Opening,
  planned: string[] = [],
): Promise<Written> {
  const context: Written['context'] = {
    ...(pass.ledger.listing.complete && { earlierIssues: await earlierIssues(pass, report) }),
    ...(supersedes !== null && { supersedes }),
    labelCommands: pass.github !== null && !(await canSetLabels(pass.github)),
  };
  const takenTitles = new Set([...(await otherTitles(pass, null)), ...planned]);
  const text = renderIssue(report, { ...textOptions(pass), ...context, takenTitles });
  return { ...written(text, report, null, report.judgement.verdict), context };
}

/** Our issue as it should read now, or our comment on a person's. */
export async function wordUpdate(pass: Pass, report: FlakeReport, { tie, issue }: Change): Promise<Written> {
  const { verdict } = report.judgement;
  if (tie.origin !== 'opened') {
    const text = { title: issue.title, body: renderAdoptionComment(report, textOptions(pass)) };
    return written(text, report, tie.written, verdict);
  }
  const takenTitles = new Set(await otherTitles(pass, issue.number));
  const text = renderIssue(report, { ...textOptions(pass), ...tie.written?.context, takenTitles });
  return written(text, report, tie.written, isFailing(verdict) ? verdict : (tie.written?.verdict ?? 'flaky'));
}

function stateChangeOf(change: Change & { action: 'reopen' | 'backport' | 'close' }): StateChange {
  switch (change.action) {
    case 'reopen':
      return { kind: 'reopen', runs: change.runs, fix: change.fix };
    case 'backport':
      return { kind: 'backport', branch: change.branch, run: change.run, fix: change.fix };
    case 'close':
      return change.duplicateOf === null ? { kind: 'close' } : { kind: 'duplicate', of: change.duplicateOf };
  }
}

/** What a change says: a comment under the issue's title, or for an update the text that it brings up to date. */
export async function wordChange(pass: Pass, report: FlakeReport, change: Change): Promise<IssueText> {
  const { title } = change.issue;
  switch (change.action) {
    case 'adopt':
    case 'update':
      return wordUpdate(pass, report, change);
    case 'comment':
      return { title, body: change.owed.body };
    default:
      return { title, body: renderStateComment(stateChangeOf(change), report, textOptions(pass)) };
  }
}
