import type { FC } from 'hono/jsx';
import { periodOfRates } from '../../judge/onset.js';
import type { Judgement } from '../../model/judgement.js';
import { duration } from '../../model/phrases.js';
import { suiteWithoutVersion } from '../../model/test.js';
import { FAILURES_COUNTED } from '../../store/queries/flakes.js';
import { explainedFlake, type FlakeExplanationView } from '../../views/explanations.js';
import { type FlakeDetail, type FlakeItem, GRID_RUNS, getFlake } from '../../views/flakes.js';
import { lookUp } from './errors.js';
import { FlakeAnswers, offersFiling } from './flake-answers.js';
import { Evidence, interval, Rates } from './flake-evidence.js';
import { count, date, dateAndTime, number, percent } from './format.js';
import { Ago, type Figure, Figures, JobLink, VerdictBadge } from './parts/basics.js';
import { DayChart, type Mark } from './parts/charts.js';
import { FlakeFindings } from './parts/explanation.js';
import { FailureBody } from './parts/failures.js';
import { FlakeList } from './parts/flake-list.js';
import { Heading, Layout, Section } from './parts/layout.js';
import { RunGrid } from './parts/run-grid.js';
import { ProwLinks, RunLink } from './parts/runs.js';
import { Table } from './parts/table.js';
import { flakePath, testPath, withQuery } from './paths.js';
import { type PageContext, render } from './render.js';

type Props = { flake: FlakeDetail };

function figuresOf(judgement: Judgement): Figure[] {
  const { verdict, breakage, rate, prsBlocked, minutesLost, firstSeen, lastSeen, windowDays } = judgement;
  const window = `in ${count(windowDays, 'day')}`;
  const failed = `${number(rate.failures)} of ${number(rate.executions)}`;
  const { unsampledRuns } = judgement;
  const unread = unsampledRuns ? `; sampled, without ${count(unsampledRuns, 'green run')}` : '';
  const streak = verdict === 'broken' && breakage;
  return [
    ...(streak
      ? [{ label: 'Failed', value: `${number(streak.length)} in a row`, note: `since ${date(streak.since)}` }]
      : []),
    {
      label: 'Failure rate',
      value: rate.executions > 0 ? percent(rate.rate) : '–',
      note:
        rate.executions > 0
          ? `${failed} ${periodOfRates(judgement)}, likely ${interval(rate)}${unread}`
          : `did not run ${window}`,
    },
    { label: 'PRs blocked', value: number(prsBlocked), note: window },
    { label: 'CI time lost', value: minutesLost > 0 ? duration(minutesLost) : 'none', note: window },
    { label: 'First seen', value: <Ago at={firstSeen} />, note: dateAndTime(firstSeen) },
    { label: 'Last seen', value: <Ago at={lastSeen} />, note: dateAndTime(lastSeen) },
  ];
}

function marksOf({ issue, breakage }: FlakeDetail): Mark[] {
  const marks: Mark[] = [];
  if (breakage && !breakage.unsupported) marks.push({ at: breakage.since, label: 'Broke', tone: 'bad' });
  if (issue?.fix) {
    const { at, pull } = issue.fix;
    marks.push({ at, label: pull === null ? 'Fixed' : `Fixed by PR ${pull}`, tone: 'good' });
  }
  if (issue?.recurredAt) marks.push({ at: issue.recurredAt, label: 'Back', tone: 'bad' });
  return marks;
}

const LatestFailure: FC<Props> = ({ flake: { latestFailure: failure } }) =>
  failure && (
    <Section id="message" title="Latest failure">
      <div class="card padded">
        <p class="spread">
          <span>
            <RunLink run={failure.run} />, <Ago at={failure.run.startedAt} />
          </span>
          <ProwLinks run={failure.run} />
        </p>
        <FailureBody message={failure.message} location={failure.location} details={failure.details} origin={failure} />
      </div>
    </Section>
  );

const RateTables: FC<Props> = ({ flake, flake: { repo, byJob, byBranch } }) =>
  byJob.length > 0 ? (
    <div class="columns">
      <Section id="jobs" title="Rate by job" note={`Runs ${periodOfRates(flake)}.`}>
        <Rates of="Job" rows={byJob.map((rate) => ({ name: <JobLink repo={repo} job={rate.job} />, rate }))} />
      </Section>
      <Section id="branches" title="Rate by branch" note={`Runs ${periodOfRates(flake)}.`}>
        <Rates of="Branch" rows={byBranch.map((rate) => ({ name: rate.branch, rate }))} />
      </Section>
    </div>
  ) : null;

const TOGETHER_OPEN = 5;

const Together: FC<Props> = ({ flake: { together, togetherCount, company } }) => {
  if (together.length === 0) return null;
  const noteOn = ({ id }: FlakeItem): string | null => (id === company.lead?.id ? 'Leads them' : null);
  const rest = together.slice(TOGETHER_OPEN);
  return (
    <Section
      id="together"
      title="Fails together with"
      note={`${count(togetherCount, 'other flake')} on the same code. They most likely share a cause, and so one issue.`}
    >
      <FlakeList flakes={together.slice(0, TOGETHER_OPEN)} noteOn={noteOn} />
      {rest.length > 0 && (
        <details>
          <summary>{rest.length} more</summary>
          <FlakeList flakes={rest} />
        </details>
      )}
    </Section>
  );
};

const TESTS_SHOWN = 10;

const TestsHit: FC<Props> = ({ flake: { id, tests } }) =>
  tests.length > 1 ? (
    <Section
      id="tests"
      title="Tests that it hit"
      note={`They failed from one cause, and count as one flake. Of its latest ${FAILURES_COUNTED} failures at most.`}
      more={tests.length > TESTS_SHOWN && { href: withQuery('/failures', { flake: id }), text: 'See more' }}
    >
      <Table
        rows={tests.slice(0, TESTS_SHOWN)}
        columns={[
          { heading: 'Test', kind: 'wide', cell: ({ id, name }) => <a href={testPath(id)}>{name}</a> },
          { heading: 'Failures', kind: 'number', cell: ({ failures }) => number(failures) },
        ]}
      />
    </Section>
  ) : null;

const WhatFails: FC<Props> = ({ flake: { kind, tests } }) => {
  const [test] = tests;
  if (kind === 'job') return <span>Fails the whole job, with no test to blame</span>;
  if (!test) return null;
  if (tests.length > 1)
    return <a href="#tests">Hits {tests.length > TESTS_SHOWN ? 'many tests' : count(tests.length, 'test')}</a>;
  return (
    <>
      {test.suite && <span>{suiteWithoutVersion(test.suite)}</span>}
      <a href={testPath(test.id)}>This test's history</a>
    </>
  );
};

const Flake: FC<Props & { explained: FlakeExplanationView | null }> = ({ flake, explained }) => {
  const { id, repo, title, verdict, byDay, occurrences, grid, draft } = flake;
  const eyebrow = (
    <>
      <VerdictBadge verdict={verdict} />
      <span>{repo}</span>
      <WhatFails flake={flake} />
    </>
  );
  return (
    <Layout title={title} area="/flakes" json={`/v1${flakePath(id)}`}>
      <Heading eyebrow={eyebrow} title={title} />
      <FlakeAnswers flake={flake} />
      <Figures figures={figuresOf(flake)} />
      <div class="history">
        <Section id="days" title="Failures each day">
          <div class="card padded">
            <DayChart days={byDay} marks={marksOf(flake)} />
          </div>
        </Section>
        {grid.length > 0 && (
          <Section id="grid" title="Latest runs by job" note={`Up to ${GRID_RUNS} of each job, newest last.`}>
            <RunGrid repo={repo} rows={grid} />
          </Section>
        )}
      </div>
      <FlakeFindings view={explained} />
      <Together flake={flake} />
      <LatestFailure flake={flake} />
      {occurrences.length > 0 && (
        <Section
          id="evidence"
          title="Evidence"
          note="A failure is proven when something shows that the change under test did not cause it."
          more={{ href: withQuery('/failures', { flake: id }), text: 'All its failures' }}
        >
          <Evidence repo={repo} occurrences={occurrences} fix={flake.fix} />
        </Section>
      )}
      <RateTables flake={flake} />
      <TestsHit flake={flake} />
      {draft && offersFiling(flake) && (
        <Section id="draft" title="Draft of its issue" note="In Markdown, as it would be filed.">
          <div class="card padded">
            <h3>{draft.title}</h3>
            <textarea readonly rows={14} aria-label="The draft's body">
              {draft.body}
            </textarea>
          </div>
        </Section>
      )}
    </Layout>
  );
};

export async function flakePage(c: PageContext): Promise<Response> {
  const flake = await lookUp(c, 'flake', 'id', (id) => getFlake(c.env.context, id));
  // Not permanent: a merge can be undone.
  if (flake.id !== c.req.param('id')) return c.redirect(flakePath(flake.id));
  return render(c, <Flake flake={flake} explained={await explainedFlake(c.env.context, flake.id)} />);
}
