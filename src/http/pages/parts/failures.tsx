import type { FC } from 'hono/jsx';
import { headline } from '../../../group/headline.js';
import { sourceUrl } from '../../../model/links.js';
import type { FailureDetails } from '../../../model/results.js';
import type { RunRef } from '../../../model/run.js';
import { SECOND } from '../../../model/time.js';
import type { FailureItem } from '../../../views/failures.js';
import { clock, shortDuration } from '../format.js';
import { flakePath } from '../paths.js';
import { Ago, Badge, Facts, FlakeBadge, IssueChip, joined } from './basics.js';
import { RunLink, TestedCode } from './runs.js';
import { Table } from './table.js';

export const NO_TEST = 'The job failed, with no test to blame';

type Origin = { repo: string; run: RunRef };

/** A presubmit's merge commit is not on GitHub, so its PR's head stands in. */
const Source: FC<{ location: string; origin: Origin | undefined }> = ({ location, origin }) => {
  const commit = origin && (origin.run.pulls.at(-1)?.sha ?? origin.run.base);
  const url = commit && sourceUrl(origin.repo, commit, location);
  return <code>{url ? <a href={url}>{location}</a> : location}</code>;
};

const Steps: FC<{ steps: FailureDetails['steps'] }> = ({ steps }) => (
  <ol class="steps">
    {steps.map(({ text, at }) => (
      <li>
        {at !== null && <code>{clock(at)}</code>}
        <span>{text}</span>
      </li>
    ))}
  </ol>
);

function timeSpan({ startedAt, failedAt, durationSeconds }: FailureDetails): string | null {
  const took = durationSeconds === null ? null : shortDuration(durationSeconds * SECOND);
  if (startedAt === null || failedAt === null) return took;
  return `${clock(startedAt)} to ${clock(failedAt)}${took ? ` (${took})` : ''}`;
}

type BodyProps = { message: string; location: string | null; details: FailureDetails | null; origin?: Origin };

/** All that one run shows about a failure. A pasted log has no `origin`. */
export const FailureBody: FC<BodyProps> = ({ message, location, details, origin }) => {
  const source = (at: string | null | undefined) => at && <Source location={at} origin={origin} />;
  const concurrent = details?.concurrent.map((name) => <li>{name}</li>) ?? [];
  return (
    <>
      <pre>{message || 'The run shows no message.'}</pre>
      <Facts
        facts={[
          [details?.node && details.node !== 'It' ? `Failed in ${details.node}` : 'Failed at', source(location)],
          ['Assertion', source(details?.innerLocation)],
          ['Declared at', source(details?.declaredAt)],
          ['Last steps', details && details.steps.length > 0 && <Steps steps={details.steps} />],
          ['Ran', details && timeSpan(details)],
          ['Attempts', details && details.attempts > 1 && details.attempts],
          ['Namespace', details?.namespace && <code>{details.namespace}</code>],
          [
            'Labels',
            details && details.labels.length > 0 && joined(details.labels.map((label) => <code>{label}</code>)),
          ],
          ['At the same time', concurrent.length > 0 && <ul>{concurrent}</ul>],
        ]}
      />
    </>
  );
};

export const FlakeOfFailure: FC<{ failure: FailureItem }> = ({ failure: { flake, issue, namesNoCause } }) => {
  if (!flake) return <Badge tone="plain">ignored by a rule</Badge>;
  return (
    <span class="links">
      {namesNoCause ? (
        <a href={flakePath(flake.id)}>
          <Badge tone="plain">names no cause</Badge>
        </a>
      ) : (
        <FlakeBadge flake={flake} />
      )}
      {issue && <IssueChip issue={issue} />}
    </span>
  );
};

const FailureName: FC<{ failure: FailureItem }> = ({ failure }) => (
  <div class="what">
    <p>
      {failure.name ?? NO_TEST}
      {failure.status === 'flaked' && <span class="tag">passed on a retry</span>}
    </p>
    <code>{headline(failure.message)}</code>
  </div>
);

export const FailureTable: FC<{ failures: FailureItem[] }> = ({ failures }) => (
  <Table
    rows={failures}
    columns={[
      { heading: 'Failure', kind: 'wide', cell: (failure) => <FailureName failure={failure} /> },
      {
        heading: 'Run',
        cell: ({ repo, run }) => (
          <>
            <RunLink run={run} />
            <p class="muted">
              <TestedCode repo={repo} run={run} />, <Ago at={run.startedAt} />
            </p>
          </>
        ),
      },
      { heading: 'Flake', cell: (failure) => <FlakeOfFailure failure={failure} /> },
    ]}
  />
);
