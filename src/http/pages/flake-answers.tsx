import type { FC } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import type { Tone } from '../../advice/document.js';
import { VERDICT_TONES } from '../../advice/document.js';
import { describeApproval } from '../../advice/work.js';
import { findRepo, prowOf, trackerOf } from '../../config/config.js';
import { labelsFor } from '../../issues/actions.js';
import type { FilingCase } from '../../issues/coverage.js';
import type { FixOutcome } from '../../issues/fix.js';
import { isInForce } from '../../issues/quarantine.js';
import { labelCommands } from '../../issues/text/index.js';
import { suspectCommits } from '../../judge/suspect-commits.js';
import type { IssueLink } from '../../model/issue.js';
import type { Breakage, Verdict } from '../../model/judgement.js';
import { compareUrl, shortCommit } from '../../model/links.js';
import { paragraphs } from '../../model/phrases.js';
import type { FlakeDetail } from '../../views/flakes.js';
import { fileIssueUrl } from './file-link.js';
import { date, listOf } from './format.js';
import { AnswerBox, issueState } from './parts/basics.js';
import { UpstreamAnswer } from './parts/upstream.js';
import { commitUrl, flakePath, pullUrl, runPath, withQuery } from './paths.js';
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

const CommitRange: FC<Props & { breakage: Breakage }> = ({ flake, breakage }) => {
  const { lastGood, firstBad } = breakage;
  const commits = suspectCommits(flake, breakage);
  return (
    <p class="links">
      {firstBad.branch && <span>On {firstBad.branch}:</span>}
      {commits && (
        <a href={compareUrl(flake.repo, commits)}>
          Commits from {shortCommit(commits.from)} to {shortCommit(commits.to)}
        </a>
      )}
      {lastGood && <a href={runPath(lastGood.id)}>Last good run</a>}
      <a href={runPath(firstBad.id)}>First bad run</a>
    </p>
  );
};

const VerdictAnswer: FC<Props> = ({ flake }) => {
  const { verdict, summary, confinedTo, breakages } = flake;
  const shown = verdict === 'broken' ? breakages.filter(({ isOngoing }) => isOngoing) : breakages.slice(-1);
  return (
    <AnswerBox tone={VERDICT_TONES[verdict]} title={VERDICT_TITLES[verdict]}>
      <p>{summary}</p>
      {confinedTo && <p>It fails only on {confinedTo.label ?? listOf(confinedTo.jobs, 3)}.</p>}
      {verdict !== 'flaky' && shown.map((breakage) => <CommitRange flake={flake} breakage={breakage} />)}
    </AnswerBox>
  );
};

const IssueAnswer: FC<Props & { issue: IssueLink }> = ({ flake: { repo, fix, company }, issue }) => {
  const link = (
    <a href={issue.url}>
      Issue #{issue.number} ({issueState(issue)})
    </a>
  );
  const fixes = issue.openFixes.map((number) => <a href={pullUrl(repo, number)}>Fix open in PR {number}</a>);
  if (!fix) {
    return (
      <AnswerBox
        tone={issue.recurredAt === null ? 'plain' : 'bad'}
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
        {issue.recurredAt !== null && <p>It came back on {date(issue.recurredAt)}, after the issue had been closed.</p>}
        {company.lead && <p>It fails together with another flake, and shares that one's issue.</p>}
        <p class="links">
          {link}
          {fixes}
          {company.lead && <a href={flakePath(company.lead.id)}>The flake that leads them</a>}
        </p>
      </AnswerBox>
    );
  }
  return (
    <AnswerBox tone={FIX_TONES[fix.state]} title={fix.title}>
      <p>
        The fix landed on {date(fix.at)}. {fix.detail}
      </p>
      <p class="links">
        {link}
        {fixes}
        {fix.pull !== null && <a href={pullUrl(repo, fix.pull)}>PR {fix.pull}</a>}
        <a href={commitUrl(repo, fix.commit)}>Commit {shortCommit(fix.commit)}</a>
        {fix.failedWithFix[0] && <a href={runPath(fix.failedWithFix[0].id)}>Latest run that failed with the fix</a>}
      </p>
    </AnswerBox>
  );
};

/** The offer is only as strong as the evidence: a button, a mere link, or none. */
const FILINGS: Record<FilingCase['state'], { title: string; offer?: { text: string; class?: string } }> = {
  deserved: { title: 'No issue has been filed', offer: { text: 'File this issue', class: 'button' } },
  held: { title: 'Its issue is held back', offer: { text: 'File this issue', class: 'button' } },
  premature: { title: 'Not enough evidence for an issue yet', offer: { text: 'File it anyway' } },
  unproven: { title: 'No issue, since no flake is proven' },
  covered: { title: 'It needs no issue of its own' },
  over: { title: 'It needs no issue now' },
};

export const offersFiling = ({ filing }: FlakeDetail): boolean => 'offer' in FILINGS[filing.state];

function useFileUrl({ id, repo, verdict, draft }: FlakeDetail): string | null {
  const { config } = useService();
  const site = config.dashboard_url ?? new URL(useRequestContext().req.url).origin;
  const settings = findRepo(config, repo);
  if (!settings || !draft) return null;
  const labels = labelsFor(verdict, settings.issues);
  const history = `[Full message and history](${site}${flakePath(id)})`;
  // Prow sets labels for anyone. GitHub's own parameter takes a role in the repository.
  if (prowOf(config, settings))
    return fileIssueUrl(trackerOf(settings), draft, paragraphs(history, labelCommands(labels)));
  return fileIssueUrl(trackerOf(settings), draft, history, labels);
}

const MISSING_PROOF =
  'a pass on code that it failed on, by a retest or a retry, or a failure of merged code between two passes.';

const NotFiledAnswer: FC<Props> = ({ flake }) => {
  const { company, externalIssue } = flake;
  const { state: filing, why } = flake.filing;
  const { title, offer } = FILINGS[filing];
  const url = offer && useFileUrl(flake);
  return (
    <AnswerBox tone={filing === 'held' ? 'warn' : 'plain'} title={title}>
      <p>{filing === 'unproven' ? `Still missing: ${MISSING_PROOF}` : why}</p>
      {url && (
        <p class="links">
          <a class={offer.class} href={url}>
            {offer.text}
          </a>
          <a href="#draft">Read the draft</a>
        </p>
      )}
      {filing === 'covered' && (
        <p class="links">
          {company.lead && <a href={flakePath(company.lead.id)}>The flake that leads them</a>}
          {externalIssue && <a href={externalIssue}>Its issue</a>}
        </p>
      )}
    </AnswerBox>
  );
};

/** Without this, a chart with no failures would read as a recovery. */
const SilenceAnswer: FC<Props> = ({ flake: { repo, skippedSince, unwatchedSince, quarantine } }) => (
  <>
    {unwatchedSince !== null && (
      <AnswerBox tone="warn" title={`Not watched since ${date(unwatchedSince)}`}>
        <p>Its jobs are retired, left out of the configuration or unreadable, so it may still be failing.</p>
      </AnswerBox>
    )}
    {quarantine && isInForce(quarantine) && (
      <AnswerBox tone="warn" title={`Quarantined ${describeApproval(quarantine)}`}>
        <p class="links">
          <a href={withQuery('/quarantine', { repo })}>What is skipped, and where</a>
        </p>
      </AnswerBox>
    )}
    {skippedSince !== undefined && !isInForce(quarantine) && (
      <AnswerBox tone="warn" title={`Skipped since ${date(skippedSince)}`}>
        <p>Its jobs skip the test, so nothing shows that it is fixed.</p>
      </AnswerBox>
    )}
  </>
);

export const FlakeAnswers: FC<Props> = ({ flake }) => (
  <div class="answers">
    <SilenceAnswer flake={flake} />
    <VerdictAnswer flake={flake} />
    {flake.issue ? <IssueAnswer flake={flake} issue={flake.issue} /> : <NotFiledAnswer flake={flake} />}
    {flake.upstream && <UpstreamAnswer upstream={flake.upstream} />}
  </div>
);
