import type { FC } from 'hono/jsx';
import type { Instant } from '../../../model/time.js';
import { count, dateAndTime } from '../format.js';
import { runPath } from '../paths.js';
import { JobLink } from './basics.js';

const OUTCOMES = {
  passed: 'passed',
  failed: 'failed',
  flaked: 'passed on a retry',
  other: 'failed from another cause',
};

export type Cell = { run: { id: number; startedAt: Instant }; outcome: keyof typeof OUTCOMES };

const failuresIn = (cells: Cell[]): number =>
  cells.filter(({ outcome }) => outcome === 'failed' || outcome === 'flaked').length;

/** `cells` are newest first, and drawn oldest first. Passes take no tab stop: there are hundreds of them. */
export const RunStrip: FC<{ cells: Cell[]; fixedAt?: Instant | undefined }> = ({ cells, fixedAt }) => (
  <span class="strip">
    <span class="unseen">{`${failuresIn(cells)} of the last ${count(cells.length, 'run')} failed`}</span>
    {cells.toReversed().map(({ run, outcome }, index, inOrder) => {
      const isFirstAfterFix =
        fixedAt !== undefined && run.startedAt > fixedAt && (inOrder[index - 1]?.run.startedAt ?? Infinity) <= fixedAt;
      const label = `${dateAndTime(run.startedAt)}: ${OUTCOMES[outcome]}`;
      const access = outcome === 'passed' ? { tabindex: -1, 'aria-hidden': 'true' } : { 'aria-label': label };
      return (
        <a
          class={`cell ${outcome}${isFirstAfterFix ? ' fixed' : ''}`}
          href={runPath(run.id)}
          title={label}
          {...access}
        />
      );
    })}
  </span>
);

type Row = { job: string; cells: Cell[]; fixedAt?: Instant | undefined };
type GridProps = { repo: string; rows: Row[] };

export const RunGrid: FC<GridProps> = ({ repo, rows }) => {
  const spansFix = ({ cells, fixedAt }: Row): boolean =>
    new Set(cells.map(({ run }) => run.startedAt > (fixedAt ?? 0))).size > 1;
  const present = new Set<string>(rows.flatMap(({ cells }) => cells.map(({ outcome }) => outcome)));
  return (
    <div class="card grid">
      <ul>
        {rows
          .toSorted((a, b) => failuresIn(b.cells) - failuresIn(a.cells))
          .map(({ job, cells, fixedAt }) => (
            <li>
              <JobLink repo={repo} job={job} />
              <RunStrip cells={cells} fixedAt={fixedAt} />
              <span class="tally" aria-hidden="true">
                {failuresIn(cells)} of {cells.length}
              </span>
            </li>
          ))}
      </ul>
      <p class="legend" aria-hidden="true">
        {Object.entries(OUTCOMES)
          .filter(([outcome]) => present.has(outcome))
          .map(([outcome, meaning]) => (
            <span>
              <span class={`cell ${outcome}`} />
              {meaning}
            </span>
          ))}
        {rows.some(spansFix) && (
          <span>
            <span class="cell fixed" />
            the fix landed
          </span>
        )}
      </p>
    </div>
  );
};
