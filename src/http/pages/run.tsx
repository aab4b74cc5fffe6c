import type { FC } from 'hono/jsx';
import { HOW_TO_WRITE_JUNIT, mayLackJUnit } from '../../advice/junit-hint.js';
import { headline } from '../../group/headline.js';
import { shortCommit } from '../../model/links.js';
import { linksOf } from '../../model/source.js';
import { explainedRun, type RunExplanationView } from '../../views/explanations.js';
import type { FailureItem } from '../../views/failures.js';
import { getRun, type RunDetail } from '../../views/runs.js';
import { lookUp } from './errors.js';
import { count, dateAndTime, number, shortDuration } from './format.js';
import { Ago, AnswerBox, Empty, type Figure, Figures, useJobPath } from './parts/basics.js';
import { RunFindings } from './parts/explanation.js';
import { FailureBody, FlakeOfFailure, NO_TEST } from './parts/failures.js';
import { Heading, Layout, Section } from './parts/layout.js';
import { ProwLinks, ResultBadge, TestedCode, testCounts } from './parts/runs.js';
import { commitUrl, flakePath, runPath, testPath, withQuery } from './paths.js';
import { type PageContext, render, useService } from './render.js';

type Props = { run: RunDetail };

const CAUSES_OPEN = 3;

type Cause = { first: FailureItem; others: FailureItem[] };

/** A dead cluster fails every spec, and should not bury the one failure that has a cause of its own. */
function byCause(failures: FailureItem[]): Cause[] {
  const causes = new Map<string | number, Cause>();
  for (const failure of failures) {
    const key = failure.flake?.id ?? failure.id;
    const cause = causes.get(key);
    if (cause) cause.others.push(failure);
    else causes.set(key, { first: failure, others: [] });
  }
  return [...causes.values()];
}

const State: FC<Props> = ({ run }) => {
  if (run.state === 'ingested') return null;
  if (run.state === 'pending') {
    return (
      <AnswerBox tone="plain" title="Not read yet">
        <p>{run.reason ?? 'It is waiting for its turn.'}</p>
      </AnswerBox>
    );
  }
  return (
    <AnswerBox tone="warn" title={`Abandoned after ${count(run.attempts, 'attempt')}`}>
      <p>{run.reason}</p>
      <p>
        To try again, send its URL to <code>POST /v1/runs</code>, or run:
      </p>
      <pre>flakehound ingest {linksOf(useService().sources, run).page}</pre>
    </AnswerBox>
  );
};

/** It leads to the flake, or to the test when the failure has no flake to show. */
const FailureTitle: FC<{ failure: FailureItem }> = ({ failure: { name, flake, testId } }) => {
  const ofTest = testId === null ? undefined : testPath(testId);
  const href = flake?.verdict ? flakePath(flake.id) : ofTest;
  return <a href={href}>{name ?? NO_TEST}</a>;
};

const Failure: FC<{ cause: Cause; open: boolean }> = ({ cause: { first: failure, others }, open }) => (
  <li>
    <div class="spread">
      <h3>
        <FailureTitle failure={failure} />
        {failure.status === 'flaked' && <span class="tag">passed on a retry</span>}
      </h3>
      <FlakeOfFailure failure={failure} />
    </div>
    <details open={open}>
      <summary>{headline(failure.message) || 'Details'}</summary>
      <FailureBody message={failure.message} location={failure.location} details={failure.details} origin={failure} />
    </details>
    {others.length > 0 && (
      <details>
        <summary>{count(others.length, 'more test')} failed from the same cause</summary>
        <ul>
          {others.map(({ testId, name }) => (
            <li>{testId === null ? NO_TEST : <a href={testPath(testId)}>{name}</a>}</li>
          ))}
        </ul>
      </details>
    )}
  </li>
);

function noFailures({ result, incomplete, unsampled }: RunDetail): string {
  if (unsampled) return 'It passed. Its large JUnit files were not read, so a retry may have gone unseen.';
  if (incomplete) return 'It was read only in part, and that part names no failure.';
  if (result === 'aborted') return 'It was aborted, so it counts for nothing.';
  if (result === 'conflict') return 'The PR did not merge into its base, so no test ran.';
  return result === 'success' ? 'Nothing failed, and no test needed a retry.' : 'Its files name no failure.';
}

function figuresOf(run: RunDetail): Figure[] {
  const { repo, base, counts, startedAt, finishedAt } = run;
  const onBase = repo && base && <a href={commitUrl(repo, base)}>base {shortCommit(base)}</a>;
  const total = counts ? counts.passed + counts.failed + counts.flaked : 0;
  return [
    { label: 'Code', value: <TestedCode repo={repo} run={run} />, note: onBase },
    { label: 'Tests run', value: number(total), note: testCounts(run) },
    { label: 'Started', value: <Ago at={startedAt} />, note: dateAndTime(startedAt) },
    { label: 'Took', value: finishedAt === null ? '–' : shortDuration(finishedAt - startedAt) },
  ];
}

const Run: FC<Props & { explained: RunExplanationView | null }> = ({ run, explained }) => {
  const { id, job, build, repo, failures, warnings } = run;
  const eyebrow = (
    <>
      <ResultBadge run={run} />
      <span>{repo}</span>
      <span>
        {run.type} run {build}
      </span>
    </>
  );
  const all = run.moreFailures && { href: withQuery('/failures', { run: id }), text: 'All its failures' };
  return (
    <Layout title={`${job} ${build}`} area="/runs" json={`/v1${runPath(id)}`}>
      <Heading eyebrow={eyebrow} title={job}>
        <ProwLinks run={run} />
        {repo && run.state === 'ingested' && <a href={useJobPath(job, repo)}>This job's history</a>}
      </Heading>
      <State run={run} />
      {run.state === 'ingested' && (
        <>
          <Figures figures={figuresOf(run)} />
          {warnings.length > 0 && (
            <AnswerBox tone="warn" title="Warnings from reading its files">
              {warnings.map((warning) => (
                <p>{warning}</p>
              ))}
            </AnswerBox>
          )}
          {mayLackJUnit({ ...run, jobError: failures.find(({ name }) => name === null)?.message ?? null }) && (
            <AnswerBox tone="plain" title="Its files do not say which tests failed">
              <p>{HOW_TO_WRITE_JUNIT}</p>
            </AnswerBox>
          )}
          <Section id="failures" title="Failures" note={all && `The first ${failures.length}.`} more={all}>
            {failures.length > 0 ? (
              <ul class="card rows">
                {byCause(failures).map((cause, index) => (
                  <Failure cause={cause} open={index < CAUSES_OPEN} />
                ))}
              </ul>
            ) : (
              <Empty>{noFailures(run)}</Empty>
            )}
          </Section>
          {explained && run.failures.length > 0 && <RunFindings view={explained} />}
        </>
      )}
    </Layout>
  );
};

export async function runPage(c: PageContext): Promise<Response> {
  const run = await lookUp(c, 'run', 'id', (id) => getRun(c.env.context, id));
  if (String(run.id) !== c.req.param('id')) return c.redirect(runPath(run.id));
  const explained = await explainedRun(c.env.context, String(run.id));
  return render(c, <Run run={run} explained={explained} />);
}
