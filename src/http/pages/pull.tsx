import type { Check, JobState } from '../../advice/check.js';
import { JOB_STATES } from '../../advice/check.js';
import type { Tone } from '../../advice/document.js';
import { clauses } from '../../model/phrases.js';
import { checkOfPull } from '../../views/check.js';
import { listRuns } from '../../views/runs.js';
import { parseParameters, pullPath as pullParameters } from '../api/parameters.js';
import { Ago, Badge } from './parts/basics.js';
import { DocumentBody } from './parts/document.js';
import { Heading, Layout, Section } from './parts/layout.js';
import { RunLink, RunTable } from './parts/runs.js';
import { Table } from './parts/table.js';
import { pullPath, pullUrl, withQuery } from './paths.js';
import { type PageContext, render } from './render.js';

const RUNS_SHOWN = 30;

const JOB_BADGES: Record<JobState, [name: string, tone: Tone]> = {
  failed: ['failed', 'bad'],
  running: ['running', 'plain'],
  unread: ['could not be read', 'warn'],
  aborted: ['aborted', 'warn'],
  passed: ['passed', 'good'],
};

/** Such as `1 failed, 2 running, 5 passed`. */
function tally(jobs: Check['jobs']): string {
  const counts = JOB_STATES.map((state) => [jobs.filter((job) => job.state === state).length, state] as const);
  return clauses(...counts.map(([many, state]) => many > 0 && `${many} ${JOB_BADGES[state][0]}`));
}

export async function pullPage(c: PageContext): Promise<Response> {
  const { context } = c.env;
  const { owner, repo: name, number } = parseParameters(pullParameters, c.req.param());
  const { repo, head, jobs, document } = await checkOfPull(context, `${owner}/${name}`, number, 'number');
  const runs = head === null ? [] : (await listRuns(context, { repo, pr: number, limit: RUNS_SHOWN })).items;
  const all = { href: withQuery('/runs', { repo, pr: number }), text: 'All its runs' };
  return render(
    c,
    <Layout title={`PR ${number} of ${repo}`} json={`/v1${pullPath(repo, number)}`}>
      <Heading eyebrow={repo} title={`PR ${number}`}>
        <span>{tally(jobs)}</span>
        <a href={pullUrl(repo, number)}>Open on GitHub</a>
      </Heading>
      <DocumentBody document={document} />
      <Section id="jobs" title="Each job's latest run" note="On its newest commit.">
        <Table
          rows={jobs}
          columns={[
            { heading: 'Job', kind: 'wide', cell: ({ run }) => <RunLink run={run} /> },
            {
              heading: 'State',
              cell: ({ state }) => <Badge tone={JOB_BADGES[state][1]}>{JOB_BADGES[state][0]}</Badge>,
            },
            { heading: 'Started', kind: 'number', cell: ({ run }) => <Ago at={run.startedAt} /> },
          ]}
        />
      </Section>
      <Section id="runs" title="Latest runs" note="Of all its commits." more={runs.length === RUNS_SHOWN && all}>
        <RunTable runs={runs} />
      </Section>
    </Layout>,
  );
}
