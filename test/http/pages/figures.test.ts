import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { percent } from '../../../src/http/pages/format.js';
import { count } from '../../../src/model/phrases.js';
import { testApp } from '../../support/app.js';
import { REPO } from '../../support/context.js';
import { createTestDatabase, type TestDatabase } from '../../support/database.js';
import { apiClient } from '../api/client.js';
import { GATE, HORN, harbour, LOCK } from './harbour.js';
import { readPage } from './reading.js';

let database: TestDatabase;
let api: ReturnType<typeof apiClient>;
let open: (path: string) => ReturnType<typeof readPage>;

beforeAll(async () => {
  database = await createTestDatabase();
  const context = await harbour(database.db, 'file');
  api = apiClient(context);
  open = (path) => readPage(testApp(context).request(path));
});
afterAll(() => database.close());

type Page = Awaited<ReturnType<typeof readPage>>;
const rowsOf = ({ elements }: Page, name: string) =>
  elements.filter((each) => /^(li|tr)$/.test(each.name) && each.text.startsWith(name)).map(({ text }) => text);

const FLAKE_FIGURES = ['verdict', 'windowDays', 'rate', 'byDay', 'prsBlocked', 'minutesLost', 'lastSeen', 'issue'];
const JOB_FIGURES = ['windowDays', 'runs', 'passed', 'passRate', 'medianMinutes', 'since', 'lastRunAt'];
const pick = (item: object, keys: string[]) => keys.map((key) => item[key]);

const filters = fc.record(
  {
    branch: fc.constantFrom('main', 'release-1'),
    job: fc.constantFrom('periodic-widget-e2e', 'periodic-widget-tides', 'pull-widget-unit'),
    verdict: fc.constantFrom('flaky', 'broken', 'flaky,suspect'),
    since: fc.constantFrom('2026-03-01', '2026-03-18'),
    q: fc.constantFrom('e', 'the'),
  },
  { requiredKeys: [] },
);

test('whatever the filters, a list counts what the API lists', async () => {
  const lists = fc.constantFrom('flakes', 'failures', 'tests', 'jobs', 'runs');
  await fc.assert(
    fc.asyncProperty(lists, filters, async (list, filter) => {
      const query = new URLSearchParams(filter);
      const { length } = await api.all(`/v1/${list}?${query}`);
      const status = (await open(`/${list}?${query}&limit=2`)).elements.find(
        (each) => each.attributes.role === 'status',
      );
      expect(status?.text).toMatch(new RegExp(`^${length > 0 ? count(length, list.slice(0, -1)) : `No ${list}`}\\b`));
    }),
    { seed: 17, numRuns: 25 },
  );
});

test("whatever the filters, a flake's figures are the same on each page and route, with their window", async () => {
  const overview = Object.values<{ items?: { id: string }[] }>(await api.get('/v1/overview'));
  const morning = await open('/');
  const seen = new Map<string, { figures: unknown[]; rows: Set<string> }>();
  for (const { id, title } of await api.all('/v1/flakes')) {
    const flake = await api.get(`/v1/flakes/${id}`);
    const { rate, windowDays, prsBlocked, breakage, verdict } = flake;
    const [job, spec] = [`jobs/${flake.occurrences[0].run.job}`, `tests/${flake.tests[0].id}`];
    const copies = [
      ...overview.flatMap((section) => section?.items ?? []),
      ...(await api.get(`/v1/${job}`)).costliest.map((cost) => cost.flake),
      ...(await api.get(`/v1/${spec}`)).flakes,
    ].filter((each) => each.id === id);
    expect(copies.length).toBeGreaterThanOrEqual(verdict === 'suspect' ? 1 : 3);
    for (const copy of copies) expect(pick(copy, FLAKE_FIGURES)).toEqual(pick(flake, FLAKE_FIGURES));

    const often =
      verdict === 'broken'
        ? `${breakage.length} in a row`
        : `${percent(rate.rate)}${rate.failures} of ${rate.executions} in ${windowDays} days`;
    const { text } = await open(`/flakes/${id}`);
    expect(text).toContain(often);
    expect(text).toContain(`PRs blocked${prsBlocked}in ${windowDays} days`);
    const rows = new Set([often, `${count(prsBlocked, 'PR')}blocked in ${windowDays} days`]);
    for (const page of [morning, await open(`/${job}`), await open(`/${spec}`)]) {
      for (const row of rowsOf(page, title)) for (const figure of rows) expect(row).toContain(figure);
    }
    seen.set(title, { figures: pick(flake, FLAKE_FIGURES), rows });
  }
  await fc.assert(
    fc.asyncProperty(filters, async (filter) => {
      const query = new URLSearchParams(filter);
      const page = await open(`/flakes?${query}`);
      for (const item of await api.all(`/v1/flakes?${query}`)) {
        expect(pick(item, FLAKE_FIGURES)).toEqual(seen.get(item.title)?.figures);
        for (const figure of seen.get(item.title)?.rows ?? []) expect(rowsOf(page, item.title)[0]).toContain(figure);
      }
    }),
    { seed: 17, numRuns: 10 },
  );
});

test("a job's row agrees with its page, and both with its runs in the window", async () => {
  const list = await open('/jobs');
  const jobs = (await api.all('/v1/jobs')).filter(({ runs }) => runs > 0);
  for (const job of jobs) {
    const own = await api.get(job.links.self);
    expect(pick(job, JOB_FIGURES)).toEqual(pick(own, JOB_FIGURES));
    const runs = await api.all(`/v1/runs?job=${job.name}&since=${job.since}&state=ingested`);
    expect([runs.length, runs.filter(({ result }) => result === 'success').length]).toEqual([job.runs, job.passed]);
    expect(own.byDay.reduce((sum, { executions }) => sum + executions, 0)).toBe(job.runs);
    const figure = `${percent(job.passRate)}${job.passed} of ${job.runs} in 14 days to`;
    expect(rowsOf(list, job.name)[0]).toContain(figure);
    expect((await open(`/jobs/${job.name}`)).text).toContain(figure);
  }
  const tides = 'periodic-widget-tides';
  expect(jobs.find(({ name }) => name === tides).runs).toBeLessThan((await api.all(`/v1/runs?job=${tides}`)).length);
});

test('every live flake is in a section of the morning page, whose count is that of its list', async () => {
  const { counts, lastIngestedAt: _, ...sections } = await api.get('/v1/overview');
  for (const [name, { total }] of Object.entries<{ total: number }>(sections)) {
    expect(await api.all(`/v1/flakes?section=${name}`), name).toHaveLength(total);
  }
  expect([sections.broken.total, sections.worst.total + sections.other.total]).toEqual([counts.broken, counts.flaky]);
});

test('the API says what fails together, what a cap holds back, and which flake an issue reports', async () => {
  const detail = async ({ name }: { name: string }) => api.get((await api.all(`/v1/flakes?q=${name}`))[0].links.self);
  const [lead, follower] = (await Promise.all([LOCK, GATE].map(detail))).sort(
    (a, b) => b.company.followers - a.company.followers,
  );
  expect(lead).toMatchObject({ company: { lead: null, followers: 1 }, together: [{ id: follower.id }] });
  expect(follower).toMatchObject({ company: { lead: { id: lead.id, issue: lead.issue } }, filing: 'covered' });
  expect(await api.all(`/v1/flakes?repo=${REPO}&issue=${lead.issue.number}`)).toMatchObject([
    { issue: lead.issue },
    { issue: lead.issue },
  ]);
  expect(await detail(HORN)).toMatchObject({
    filing: 'held',
    company: { held: expect.stringContaining('max_per_day') },
  });
});
