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
export const RunStrip: FC<{ cells: Cell[] }> = ({ cells }) => (
  <span class="strip">
    <span class="unseen">{`${failuresIn(cells)} of the last ${count(cells.length, 'run')} failed`}</span>
    {cells.toReversed().map(({ run, outcome }) => {
      const label = `${dateAndTime(run.startedAt)}: ${OUTCOMES[outcome]}`;
      const access = outcome === 'passed' ? { tabindex: -1, 'aria-hidden': 'true' } : { 'aria-label': label };
      return <a class={`cell ${outcome}`} href={runPath(run.id)} title={label} {...access} />;
    })}
  </span>
);

export const RunGrid: FC<{ repo: string; rows: { job: string; cells: Cell[] }[] }> = ({ repo, rows }) => {
  const present = new Set<string>(rows.flatMap(({ cells }) => cells.map(({ outcome }) => outcome)));
  return (
    <div class="card grid">
      <ul>
        {rows
          .toSorted((a, b) => failuresIn(b.cells) - failuresIn(a.cells))
          .map(({ job, cells }) => (
            <li>
              <JobLink repo={repo} job={job} />
              <RunStrip cells={cells} />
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
      </p>
    </div>
  );
};
