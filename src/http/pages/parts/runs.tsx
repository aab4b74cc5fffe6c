import type { FC } from 'hono/jsx';
import type { Tone } from '../../../advice/document.js';
import type { RunClass } from '../../../model/results.js';
import type { RunRef, RunResult, SourcedRun } from '../../../model/run.js';
import { sourceOf } from '../../../model/source.js';
import type { RunItem } from '../../../views/runs.js';
import { number, shortDuration } from '../format.js';
import { pullPath, runPath } from '../paths.js';
import { useService } from '../render.js';
import { Ago, Badge, joined } from './basics.js';
import { Table } from './table.js';

export const RESULTS: Record<RunResult, [name: string, tone: Tone]> = {
  success: ['passed', 'good'],
  failure: ['failed', 'bad'],
  error: ['error', 'bad'],
  aborted: ['aborted', 'plain'],
  conflict: ['merge conflict', 'plain'],
};

export const CLASSES: Record<RunClass, string> = {
  aborted: 'aborted',
  echo: 'another job',
  infrastructure: 'infrastructure',
  setup: 'set-up',
  tests: 'tests',
};

export const ResultBadge: FC<{ run: Pick<RunItem, 'state' | 'result'> & { class?: RunClass | null } }> = ({ run }) => {
  const { state, result } = run;
  if (!result) return <Badge tone={state === 'abandoned' ? 'warn' : 'plain'}>{state}</Badge>;
  const [name, tone] = RESULTS[result];
  return <Badge tone={tone}>{tone === 'bad' && run.class ? `${name}: ${CLASSES[run.class]}` : name}</Badge>;
};

/** `PR 12 on main`, or just `main` for merged code. */
export const TestedCode: FC<{ repo: string | null; run: Pick<RunRef, 'pulls' | 'branch'> }> = ({ repo, run }) => {
  if (!repo || run.pulls.length === 0) return <>{run.branch}</>;
  const links = run.pulls.map(({ number }) => <a href={pullPath(repo, number)}>PR {number}</a>);
  return (
    <>
      {joined(links)}
      {run.branch && ` on ${run.branch}`}
    </>
  );
};

export const RunLink: FC<{ run: Pick<RunRef, 'id' | 'job'> }> = ({ run }) => <a href={runPath(run.id)}>{run.job}</a>;

export const ProwLinks: FC<{ run: SourcedRun }> = ({ run }) => {
  const source = sourceOf(useService().sources, run);
  const { page, log, artifacts } = source.links(run);
  return (
    <span class="links">
      <a href={page}>{source.viewer}</a>
      <a href={log}>Build log</a>
      {artifacts && <a href={artifacts}>Artifacts</a>}
    </span>
  );
};

export function testCounts({ counts }: Pick<RunItem, 'counts'>): string {
  const kinds = ['failed', 'flaked', 'passed', 'skipped'] as const;
  return kinds.flatMap((kind) => (counts?.[kind] ? `${number(counts[kind])} ${kind}` : [])).join(', ');
}

export const RunTable: FC<{ runs: RunItem[] }> = ({ runs }) => (
  <Table
    rows={runs}
    columns={[
      { heading: 'Run', kind: 'wide', cell: (run) => <RunLink run={run} /> },
      { heading: 'Result', cell: (run) => <ResultBadge run={run} /> },
      { heading: 'Code', cell: (run) => <TestedCode repo={run.repo} run={run} /> },
      { heading: 'Tests', cell: (run) => (run.state === 'ingested' ? testCounts(run) : run.reason) },
      { heading: 'Started', cell: (run) => <Ago at={run.startedAt} /> },
      {
        heading: 'Took',
        kind: 'number',
        cell: (run) => (run.finishedAt ? shortDuration(run.finishedAt - run.startedAt) : '–'),
      },
    ]}
  />
);
