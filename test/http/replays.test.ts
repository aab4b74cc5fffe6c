import { expect, test, vi } from 'vitest';
import { memoryForge } from '../../src/demo/memory-forge.js';
import { memoryRepos } from '../../src/demo/memory-repos.js';
import { HOUR } from '../../src/model/time.js';
import { syncOnce } from '../../src/tasks/sync.js';
import { testApp } from '../support/app.js';
import { testConfig } from '../support/context.js';
import { useWorld } from '../support/ingest-world.js';
import { statementsOf } from '../support/statements.js';

const world = useWorld();
const SPECS = ['Dock berths a ferry', 'Crane lifts a crate'];
const retried = (pr: number, name: string) =>
  world.upload({ pr, flaked: [{ name, message: `${name} in vain`, location: `test/${name.length}_test.go:1` }] });

async function start() {
  world.context.forge = memoryForge(memoryRepos(() => world.now));
  for (const [index, name] of SPECS.entries()) for (const pr of [1, 2]) retried(10 * index + pr, name);
  await syncOnce(world.context);
}

const get = (path: string, init?: RequestInit) => testApp(world.context).request(path, init);
const isJudging = (statement: string) => statement.includes('"mayLackPasses"');
const judgings = async (work: () => unknown, onEach?: (text: string) => void) =>
  (await statementsOf(world.context.db, work, onEach)).filter(isJudging).length;

test.each(['/v1/backtest', '/v1/plan'])('%s is worked out once, until something changes', async (path) => {
  await start();
  const bodies: string[] = [];
  const read = async () => bodies.push(await (await get(path)).text());
  const ofThree = await judgings(() => Promise.all([read(), read(), read()]));
  expect(await judgings(read)).toBe(0);
  expect(new Set(bodies).size).toBe(1);

  world.now += HOUR;
  expect(await judgings(read)).toBe(ofThree);
  await world.deliver(retried(3, SPECS[0]).url);
  expect(await judgings(read)).toBeGreaterThan(0);
});

test('a plan for another moment is another plan', async () => {
  await start();
  const actionsAt = async (query: string) => (await (await get(`/v1/plan${query}`)).json()).actions.length;
  expect([await actionsAt(''), await actionsAt('?at=2d'), await actionsAt('')]).toEqual([2, 0, 2]);
});

test.each(['/backtest', '/v1/backtest', '/v1/plan'])('%s stops when its reader hangs up', async (path) => {
  await start();
  const logged = vi.spyOn(world.context.log, 'error');
  const reader = new AbortController();
  const hangUp = (statement: string) => isJudging(statement) && reader.abort();
  expect(await judgings(() => get(path, { signal: reader.signal }), hangUp)).toBe(1);
  expect(logged).not.toHaveBeenCalled();
  expect((await get(path)).status).toBe(200);
});

test('a request for the plan leaves regrouping to the service', async () => {
  await start();
  world.context.config = testConfig({ rules: [{ name: 'Dock', ignore: true }] });
  expect(await (await get('/v1/plan')).json()).toMatchObject({ detail: expect.stringContaining('grouped anew') });
  await syncOnce(world.context);
  expect((await (await get('/v1/plan')).json()).actions).toHaveLength(1);
});

test('crawlers are asked to stay away, even where reading takes a token', async () => {
  world.context.env = { FLAKEHOUND_READ_TOKEN: 'read' };
  const response = await get('/robots.txt');
  expect(response.headers.get('content-type')).toMatch(/^text\/plain/);
  expect(await response.text()).toMatch(/^User-agent: \*$.*^Disallow: \/$/ms);
});
