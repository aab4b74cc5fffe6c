import type { FC } from 'hono/jsx';
import { spyglassUrl } from '../../model/links.js';
import type { FailureItem } from '../../tasks/views/failures.js';
import { getRun, type RunDetail } from '../../tasks/views/runs.js';
import { lookUp } from './errors.js';
import { count, dateAndTime, duration, shortCommit } from './format.js';
import { Answer, Empty, Facts, JobLink } from './parts/basics.js';
import { FailureBody, FlakeOfFailure, NO_TEST } from './parts/failures.js';
import { Heading, Layout, Section } from './parts/layout.js';
import { ProwLinks, ResultBadge, TestedCode, testCounts } from './parts/runs.js';
import { commitUrl, runPath, testPath, withQuery } from './paths.js';
import { type PageContext, render, useService } from './render.js';

type Props = { run: RunDetail };

/** A dead cluster fails every spec with the same words. */
const FAILURES_OPEN = 3;

const State: FC<Props> = ({ run }) => {
  if (run.state === 'ingested') return null;
  if (run.state === 'pending') {
    return (
      <Answer tone="plain" title="Not read yet">
        <p>{run.reason ?? 'It is waiting for its turn.'}</p>
      </Answer>
    );
  }
  return (
    <Answer tone="warn" title={`Abandoned after ${count(run.attempts, 'attempt')}`}>
      <p>{run.reason}</p>
      <p>
        To try again, send its URL to <code>POST /v1/runs</code>, or run:
      </p>
      <pre>flakehound ingest {spyglassUrl(useService().config.prow, run)}</pre>
    </Answer>
  );
};

const Failure: FC<{ failure: FailureItem; open: boolean }> = ({ failure, open }) => (
  <li>
    <div class="spread">
      <h3>
        {failure.testId === null ? NO_TEST : <a href={testPath(failure.testId)}>{failure.name}</a>}
        {failure.status === 'flaked' && <span class="tag">passed on a retry</span>}
      </h3>
      <FlakeOfFailure failure={failure} />
    </div>
    <details open={open}>
      <summary>Message and details</summary>
      <FailureBody message={failure.message} location={failure.location} details={failure.details} origin={failure} />
    </details>
  </li>
);

function noFailures({ result }: RunDetail): string {
  if (result === 'aborted') return 'It was aborted, so it counts for nothing.';
  if (result === 'conflict') return 'The PR did not merge into its base, so no test ran.';
  return result === 'success' ? 'Nothing failed, and no test needed a retry.' : 'Its files name no failure.';
}

const Run: FC<Props> = ({ run }) => {
  const { id, job, build, repo, base, startedAt, finishedAt, failures, warnings } = run;
  const eyebrow = (
    <>
      <ResultBadge run={run} />
      <span>{[`${run.type ?? ''} run ${build}`, repo].filter(Boolean).join(' · ')}</span>
    </>
  );
  const all = run.moreFailures && { href: withQuery('/failures', { run: id }), text: 'All its failures' };
  return (
    <Layout title={`${job} ${build}`} area="/runs" json={`/v1${runPath(id)}`}>
      <Heading eyebrow={eyebrow} title={job}>
        <ProwLinks run={run} />
      </Heading>
      <State run={run} />
      {run.state === 'ingested' && (
        <>
          <div class="card padded">
            <Facts
              facts={[
                ['Tested', (run.branch || run.pulls.length > 0) && <TestedCode repo={repo} run={run} />],
                ['Base commit', repo && base && <a href={commitUrl(repo, base)}>{shortCommit(base)}</a>],
                [
                  'Started',
                  `${dateAndTime(startedAt)}${finishedAt ? `, and took ${duration(finishedAt - startedAt)}` : ''}`,
                ],
                ['Tests', testCounts(run)],
                ['Job', <JobLink job={job} />],
              ]}
            />
          </div>
          {warnings.length > 0 && (
            <Answer tone="warn" title="Its files were not read in full">
              {warnings.map((warning) => (
                <p>{warning}</p>
              ))}
            </Answer>
          )}
          <Section id="failures" title="Failures" more={all}>
            {failures.length > 0 ? (
              <ul class="card rows">
                {failures.map((failure, index) => (
                  <Failure failure={failure} open={index < FAILURES_OPEN} />
                ))}
              </ul>
            ) : (
              <Empty>{noFailures(run)}</Empty>
            )}
          </Section>
        </>
      )}
    </Layout>
  );
};

export async function runPage(c: PageContext): Promise<Response> {
  const run = await lookUp(c, 'run', 'id', (id) => getRun(c.env.context, id));
  return render(c, <Run run={run} />);
}
