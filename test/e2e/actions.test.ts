import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { DAY, HOUR } from '../../src/model/time.js';
import { startFakeActions } from '../support/fake-actions.js';
import { commit, zipOf } from '../support/fake-actions-state.js';
import { startFakeGitHub } from '../support/fake-github.js';
import { RUNTIMES, until } from '../support/runtimes.js';
import { delivery, WEBHOOK_SECRET } from '../support/webhooks.js';

const REPO = 'example-org/capsule';
const SPEC = '[sig-apps] Job runs to completion [Conformance]';
const fixture = (name: string) =>
  readFileSync(new URL(`../extract/fixtures/generated/g2-bracket-tail/${name}`, import.meta.url), 'utf8');
const FAILING = fixture('build-log.txt');
const PASSING = FAILING.replace(/ {2}\[FAILED\] core.*?19:19:03\.584\n/s, '')
  .replace(/• \[FAILED\].*?job_test\.go:59\n/s, '• [0.001 seconds]\n')
  .replace(
    /Summarizing.*/s,
    'Ran 2 of 2 Specs in 0.004 seconds\nSUCCESS! -- 2 Passed | 0 Failed | 0 Pending | 0 Skipped\n',
  );

describe.each(RUNTIMES)('on GitHub Actions alone, $runtime', ({ start }) => {
  let github, actions, service;

  beforeAll(async () => {
    github = await startFakeGitHub({ push: false });
    actions = await startFakeActions({ repo: REPO, github });
    const repos = [{ repo: REPO, actions: { workflows: ['e2e.yml'] }, issues: { mode: 'file' } }];
    service = await start(stringify({ repos }), { ...actions.env, GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET });
  });

  afterAll(async () => {
    await service?.close();
    await Promise.all([actions.close(), github.close()]);
  });

  const get = async (path: string) => (await fetch(`${service.url}${path}`)).json();
  const ingested = async () => (await get('/v1/runs?state=ingested')).items;
  const polledUntil = (runs: number) =>
    until(() => service.tick().then(async () => (await ingested()).length === runs));
  const announce = (run, action?: string) =>
    fetch(`${service.url}/webhooks/github`, delivery('workflow_run', actions.eventOf(run, action)));
  const failingRun = (number: number, owner: string, artifacts?) =>
    actions.addRun({
      at: Date.now() - DAY + number * HOUR,
      pull: { number, owner, branch: 'main', sha: commit(owner) },
      jobs: [
        { name: 'E2E Testing (v1.35.0)', conclusion: 'failure', output: FAILING, artifacts },
        { name: 'E2E Testing (v1.34.0)', output: PASSING },
      ],
    });
  const rerun = (run) => actions.rerun(run, run.at + HOUR / 2, [{ name: 'E2E Testing (v1.35.0)', output: PASSING }]);

  test("a failure on two forks' PRs that each re-run passes gets one issue", async () => {
    // The first is polled. The second is announced, and has its JUnit in a zip too.
    const polled = failingRun(1, 'ada');
    await polledUntil(2);
    rerun(polled);
    await polledUntil(3);
    const body = await zipOf({ 'junit.xml': fixture('junit.xml'), 'cluster.tar': new Uint8Array(9 * 2 ** 20) }, 0);
    const announced = rerun(failingRun(2, 'grace', [{ name: 'results', body }]));
    expect([(await announce(announced, 'in_progress')).status, (await announce(announced)).status]).toEqual([200, 202]);

    const [issue] = await until(() => github.issues(REPO).length > 0 && github.issues(REPO));
    expect(issue.title).toBe('Flaky: Job runs to completion');
    expect(issue.body).toContain(SPEC);
    for (const { id, jobs } of [polled, announced])
      expect(issue.body).toContain(`/actions/runs/${id}/job/${jobs[0].id}`);
    expect(issue.body).toContain(`gh run rerun ${polled.id} --failed`);
    expect([issue.body, ...issue.comments.map((comment) => comment.body)].join('\n')).not.toMatch(
      /^ ?\/\w|Prow|retest/m,
    );

    await service.tick();
    const runs = await until(async () => (await ingested()).length === 6 && ingested());
    expect(runs.flatMap(({ warnings }) => warnings ?? [])).toEqual([]);
    expect((await get('/v1/failures')).items).toHaveLength(2);
    expect(github.issues(REPO)).toHaveLength(1);
    expect(actions.seen.leakedTokens).toBe(0);
  });

  test("a PR's report says how to re-run", async () => {
    const run = failingRun(3, 'edsger');
    await announce(run);
    const retest = await until(async () => (await get(`/v1/pulls/${REPO}/3`)).retest?.[0]);
    expect(retest).toBe(`gh run rerun ${run.id} --failed --repo ${REPO}`);
    expect(await (await fetch(`${service.url}/pulls/${REPO}/3`)).text()).toContain('Re-run failed jobs');
  });
});
