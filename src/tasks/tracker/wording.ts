import { prowOf } from '../../config/config.js';
import { type Change, labelsFor, type Opening } from '../../issues/actions.js';
import { coverageOf } from '../../issues/coverage.js';
import { quarantineKey, quarantineOf } from '../../issues/quarantine.js';
import { separationsOf } from '../../issues/split/command.js';
import { renderAdoptionComment, renderIssue, renderStateComment, type TextOptions } from '../../issues/text/index.js';
import { withQuarantine } from '../../issues/text/quarantine.js';
import { caveatKindOf } from '../../judge/summary.js';
import type { FlakeReport } from '../../model/flake.js';
import type { IssueText, LastWrittenText } from '../../model/issue.js';
import type { Occurrence, Verdict } from '../../model/judgement.js';
import { isFailing } from '../../model/judgement.js';
import { upstreamKey } from '../../model/upstream.js';
import { loadReport } from '../../store/flakes/reports.js';
import { loadOpenTitles } from '../../store/tracker/mirror.js';
import { mayQuoteLogs } from '../../views/privacy.js';
import { situationOf } from './gather.js';
import { earlierIssues } from './matching.js';
import type { FlakeState, Session } from './session.js';
import { answerTo } from './splits.js';

/** Well above the number of runs that a judgement cites. */
const RUNS_REMEMBERED = 200;

export async function trackerTextOptions({ context, repo }: Pick<Session, 'context' | 'repo'>): Promise<TextOptions> {
  const { config, sources } = context;
  return { config, repo, sources, quoteLogs: await mayQuoteLogs(context, repo.repo) };
}

/** Once a flake's runs are pruned, its verdict is all that is left, which is enough to close its issue. */
export async function reportOf(session: Session, flake: FlakeState): Promise<FlakeReport> {
  const { context, repo } = session;
  const { id, judgement, upstream, followers } = flake;
  const situation = situationOf(session, flake, context.now());
  const quarantine = quarantineOf(situation, coverageOf(situation));
  const report = await loadReport(context.db, id, judgement, followers);
  if (report) return { ...report, upstream, quarantine };
  if (judgement.verdict !== 'resolved') throw new Error(`flake ${id} has lost its failures since it was judged`);
  return { id, repo: repo.repo, kind: 'test', judgement, upstream, quarantine, tests: [], samples: [] };
}

/** Those from before are kept, since a judgement drops older runs and may cite them again. */
function runIds(occurrences: Occurrence[], before: number[] = []): number[] {
  return [...new Set([...occurrences.map(({ run }) => run.id), ...before])].slice(0, RUNS_REMEMBERED);
}

function written(
  text: IssueText,
  report: FlakeReport,
  before: LastWrittenText | null,
  verdict: Verdict,
): LastWrittenText {
  const { occurrences } = report.judgement;
  const proven = occurrences.filter(({ proof }) => proof !== null);
  return {
    ...text,
    verdict,
    caveat: caveatKindOf(report.judgement),
    runs: runIds(occurrences, before?.runs),
    proven: runIds(proven, before?.proven),
    context: before?.context ?? {},
    upstream: upstreamKey(report.upstream),
    quarantine: quarantineKey(report.quarantine),
  };
}

async function otherTitles({ context, scope }: Session, own: number | null): Promise<string[]> {
  const open = await loadOpenTitles(context.db, scope.tracker);
  return open.filter(({ number }) => number !== own).map(({ title }) => title);
}

/** `planned` holds the titles of issues that come before it and do not exist yet. */
export async function wordNewIssue(
  session: Session,
  report: FlakeReport,
  { supersedes }: Pick<Opening, 'supersedes'>,
  planned: string[] = [],
): Promise<LastWrittenText> {
  const { verdict } = report.judgement;
  const hasProw = prowOf(session.context.config, session.repo) !== undefined;
  const context: LastWrittenText['context'] = {
    ...((await session.mirror.listing()).complete && { earlierIssues: await earlierIssues(session, report) }),
    ...(supersedes !== null && { supersedes }),
    labelCommands: hasProw && session.isOnline && !(await session.tracker.describe()).canSetLabels,
    openedAs: verdict,
  };
  const takenTitles = new Set([...(await otherTitles(session, null)), ...planned]);
  const text = renderIssue(report, { ...(await trackerTextOptions(session)), ...context, takenTitles });
  return { ...written(text, report, null, verdict), context, labels: labelsFor(verdict, session.repo.issues) };
}

/** Our issue as it should read now, or our comment on a person's. */
export async function wordUpdate(session: Session, report: FlakeReport, change: Change): Promise<LastWrittenText> {
  const { link, issue } = change;
  const { verdict } = report.judgement;
  if (link.written && change.action === 'update' && change.only) {
    const body = withQuarantine(link.written.body, report, await trackerTextOptions(session));
    const { editing: _over, ...before } = link.written;
    return { ...before, body, quarantine: quarantineKey(report.quarantine) };
  }
  const splits = separationsOf(issue).length;
  if (link.origin !== 'opened') {
    const text = { title: issue.title, body: renderAdoptionComment(report, await trackerTextOptions(session)) };
    return { ...written(text, report, link.written, verdict), splits };
  }
  const takenTitles = new Set(await otherTitles(session, issue.number));
  const text = renderIssue(report, { ...(await trackerTextOptions(session)), ...link.written?.context, takenTitles });
  const shown = isFailing(verdict) ? verdict : (link.written?.verdict ?? 'flaky');
  return { ...written(text, report, link.written, shown), splits, labels: labelsFor(shown, session.repo.issues) };
}

/** What a change says: a comment under the issue's title, or for an update the text that it brings up to date. */
export async function wordChange(session: Session, report: FlakeReport, change: Change): Promise<IssueText> {
  const { title } = change.issue;
  switch (change.action) {
    case 'adopt':
    case 'update':
      return wordUpdate(session, report, change);
    case 'split':
      return { title, body: (await answerTo(session, change)).reply };
    case 'comment':
      return { title, body: change.owed.body };
    case 'close':
      return { title, body: change.comment(report, await trackerTextOptions(session)) };
    case 'reopen':
      return {
        title,
        body: renderStateComment({ ...change, kind: 'reopen' }, report, await trackerTextOptions(session)),
      };
    case 'held':
      return {
        title,
        body: renderStateComment({ ...change, kind: 'held' }, report, await trackerTextOptions(session)),
      };
    case 'backport':
      return {
        title,
        body: renderStateComment({ ...change, kind: 'backport' }, report, await trackerTextOptions(session)),
      };
  }
}
