import type { FC } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import type { FixOutcome } from '../../advice/fix.js';
import { findRepo, trackerOf } from '../../config/config.js';
import { labelCommands } from '../../issues/text/index.js';
import type { IssueLink } from '../../model/issue.js';
import type { Breakage, Verdict } from '../../model/judgement.js';
import type { FlakeDetail } from '../../views/flakes.js';
import { fileIssueUrl } from './file-link.js';
import { date, listOf, shortCommit } from './format.js';
import { Answer, issueState, type Tone, VERDICT_TONES } from './parts/basics.js';
import { commitUrl, compareUrl, flakePath, pullUrl, runPath } from './paths.js';
import { useService } from './render.js';

type Props = { flake: FlakeDetail };

const VERDICT_TITLES: Record<Verdict, string> = {
  broken: 'Broken: a retest will not help',
  flaky: 'Flaky: the same code both passes and fails',
  suspect: 'Suspect: nothing proves a flake',
  resolved: 'Resolved: no longer failing',
};

const FIX_TONES: Record<FixOutcome['state'], Tone> = {
  failed: 'bad',
  'needs-backport': 'warn',
  held: 'good',
  waiting: 'plain',
};

const CommitRange: FC<{ repo: string; breakage: Breakage }> = ({ repo, breakage: { lastGood, firstBad } }) => (
  <p class="links">
    {lastGood?.base && firstBad.base && lastGood.base !== firstBad.base && (
      <a href={compareUrl(repo, lastGood.base, firstBad.base)}>
        Commits from {shortCommit(lastGood.base)} to {shortCommit(firstBad.base)}
      </a>
    )}
    {lastGood && <a href={runPath(lastGood.id)}>Last good run</a>}
    <a href={runPath(firstBad.id)}>First bad run</a>
  </p>
);

const VerdictAnswer: FC<Props> = ({ flake: { repo, judgement } }) => {
  const { verdict, summary, confinedTo, breakage } = judgement;
  return (
    <Answer tone={VERDICT_TONES[verdict]} title={VERDICT_TITLES[verdict]}>
      <p>{summary}</p>
      {confinedTo && <p>It fails only on {confinedTo.label ?? listOf(confinedTo.jobs, 3)}.</p>}
      {breakage && verdict !== 'flaky' && <CommitRange repo={repo} breakage={breakage} />}
    </Answer>
  );
};

const IssueAnswer: FC<Props & { issue: IssueLink }> = ({ flake: { repo, fix }, issue }) => {
  const link = (
    <a href={issue.url}>
      Issue #{issue.number} ({issueState(issue)})
    </a>
  );
  if (!fix) {
    return (
      <Answer
        tone="plain"
        title={
          issue.closedAt === null ? `Reported in #${issue.number}` : `Its issue was closed on ${date(issue.closedAt)}`
        }
      >
        {issue.title && <p>{issue.title}</p>}
        <p>
          {issue.assignees.length > 0 && `Assigned to ${listOf(issue.assignees, 3)}. `}
          {issue.ours
            ? 'Flakehound filed it, and keeps its figures current.'
            : 'A person filed it, so Flakehound opens no other.'}
        </p>
        <p class="links">{link}</p>
      </Answer>
    );
  }
  return (
    <Answer tone={FIX_TONES[fix.state]} title={fix.title}>
      <p>
        The fix landed on {date(fix.at)}. {fix.detail}
      </p>
      <p class="links">
        {link}
        {fix.pull !== null && <a href={pullUrl(repo, fix.pull)}>PR {fix.pull}</a>}
        <a href={commitUrl(repo, fix.commit)}>Commit {shortCommit(fix.commit)}</a>
      </p>
    </Answer>
  );
};

const NotFiledAnswer: FC<Props> = ({ flake: { id, repo, judgement, draft, notFiled } }) => {
  const { config } = useService();
  const site = config.dashboard_url ?? new URL(useRequestContext().req.url).origin;
  const settings = findRepo(config, repo);
  const labels = judgement.verdict === 'broken' ? settings?.issues.broken_labels : settings?.issues.labels;
  const ending = `[Full message and history](${site}${flakePath(id)})\n\n${labelCommands(labels ?? [])}`;
  return (
    <Answer tone="plain" title="No issue has been filed">
      <p>{notFiled}</p>
      {draft && settings && (
        <p class="links">
          <a class="button" href={fileIssueUrl(trackerOf(settings), draft, ending)}>
            File this issue
          </a>
          <a href="#draft">Read the draft</a>
        </p>
      )}
    </Answer>
  );
};

export const FlakeAnswers: FC<Props> = ({ flake }) => (
  <div class="answers">
    <VerdictAnswer flake={flake} />
    {flake.issue ? <IssueAnswer flake={flake} issue={flake.issue} /> : <NotFiledAnswer flake={flake} />}
  </div>
);
