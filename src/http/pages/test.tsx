import type { FC } from 'hono/jsx';
import { suiteWithoutVersion } from '../../model/test.js';
import { getTest, type TestDetail } from '../../views/tests.js';
import { lookUp } from './errors.js';
import { count, date, number, percent } from './format.js';
import { Ago, Empty, type Figure, Figures } from './parts/basics.js';
import { FlakeList } from './parts/flake-list.js';
import { Heading, Layout, Section } from './parts/layout.js';
import { RunGrid } from './parts/run-grid.js';
import { testPath, withQuery } from './paths.js';
import { type PageContext, render } from './render.js';

function figuresOf({ history, lastFailedAt }: TestDetail): Figure[] {
  const [newest, oldest] = [history[0], history.at(-1)];
  if (!newest || !oldest) return [{ label: 'Executions', value: 'none' }];
  const ended = (outcome: string): number => history.filter((execution) => execution.outcome === outcome).length;
  const window = `of ${count(history.length, 'execution')} since ${date(oldest.run.startedAt)}`;
  return [
    {
      label: 'Passed at once',
      value: percent(ended('passed') / history.length),
      note: window,
    },
    { label: 'Failed', value: number(ended('failed')), note: window },
    { label: 'Passed on a retry', value: number(ended('flaked')), note: window },
    { label: 'Last failed', value: lastFailedAt === null ? 'never' : <Ago at={lastFailedAt} /> },
    { label: 'Last ran', value: <Ago at={newest.run.startedAt} /> },
  ];
}

const Test: FC<{ test: TestDetail }> = ({ test }) => {
  const { id, name, suite, repo, flakes, history, byJob } = test;
  const rows = byJob.map(({ job }) => ({ job, cells: history.filter(({ run }) => run.job === job) }));
  const failures = test.lastFailedAt !== null && {
    href: withQuery('/failures', { test: id }),
    text: 'All its failures',
  };
  return (
    <Layout title={name} area="/tests" json={`/v1${testPath(id)}`}>
      <Heading eyebrow={['Test', repo, suite && suiteWithoutVersion(suite)].filter(Boolean).join(' · ')} title={name} />
      <Figures figures={figuresOf(test)} />
      <Section id="flakes" title="Its flakes" note="One for each cause." more={failures}>
        {flakes.length > 0 ? <FlakeList flakes={flakes} /> : <Empty>No flake is known for this test.</Empty>}
      </Section>
      {rows.length > 0 && (
        <Section id="history" title="Latest executions by job" note="Newest last.">
          <RunGrid repo={repo} rows={rows} />
        </Section>
      )}
    </Layout>
  );
};

export async function testPage(c: PageContext): Promise<Response> {
  const test = await lookUp(c, 'test', 'id', (id) => getTest(c.env.context, id));
  return render(c, <Test test={test} />);
}
