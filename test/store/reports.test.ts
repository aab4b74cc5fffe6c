import { expect, test } from 'vitest';
import { HOUR } from '../../src/model/time.js';
import { loadQuoted, loadSamples, loadTests } from '../../src/store/flakes/reports.js';
import { failuresWithPhrases } from '../../src/store/queries/failure-search.js';
import { gridCells } from '../../src/store/queries/history.js';
import { useWorld } from '../support/ingest-world.js';
import { seedRuns } from '../support/seed.js';

const world = useWorld();
const specs = Array.from({ length: 12 }, (_, n) => `Queue admits job ${String.fromCharCode(97 + n)}`);
const message = 'Get "https://127.0.0.1:6443/api/v1/pods": dial tcp 127.0.0.1:6443: connect: connection refused';
const outage = (build: string, hoursAgo: number, minutes = 10) => ({
  build,
  minutes,
  startedAt: world.now - hoursAgo * HOUR,
  failed: specs.map((name) => ({ name, message })),
});

async function onlyFlake(): Promise<string> {
  const flakes = await world.rows('select distinct flake_id from failures');
  expect(flakes).toHaveLength(1);
  return String(flakes[0].flake_id);
}

test("a mass failure's samples are the first failure of each of the latest runs that had finished", async () => {
  await seedRuns(world.context, [outage('1', 9), outage('2', 8), outage('3', 7), outage('4', 7), outage('5', 6, 200)]);
  const [db, flake, at] = [world.context.db, await onlyFlake(), world.now - 5 * HOUR];
  const sampled = async (limit: number) =>
    (await loadSamples(db, flake, at, limit)).map(({ run, name }) => [run.build, name]);
  expect(await sampled(1)).toEqual([['4', specs[0]]]);
  expect(await sampled(3)).toEqual(['4', '3', '2'].map((build) => [build, specs[0]]));
  expect(await sampled(10)).toHaveLength(4);
  expect(await loadSamples(db, flake, world.now - 10 * HOUR, 10)).toEqual([]);
  expect(await loadTests(db, flake, at)).toMatchObject(specs.map((name) => ({ name, failures: 4 })));
});

test('it is quoted from the latest runs of merged code, and the first run of each of the first authors', async () => {
  const merged = [1, 2, 3, 4, 5, 6].map((n) => outage(`1${n}`, 30 - n));
  const pulls = [...'aabcdef'].map((author, n) => ({ ...outage(`2${n}`, 20 - n), pr: n + 1, author }));
  await seedRuns(world.context, [...merged, ...pulls]);
  const { samples, tests } = await loadQuoted(world.context.db, await onlyFlake(), world.now);
  expect(samples.map(({ run }) => run.build).join(' ')).toBe('25 24 23 22 20 16 15 14 13 12');
  expect(new Set(samples.map(({ name }) => name))).toEqual(new Set([specs[0]]));
  expect(tests).toHaveLength(specs.length);
});

test('an old failure is found by phrases that are each common, and rare together', async () => {
  const says = (message: string, hoursAgo: number) => ({
    startedAt: world.now - hoursAgo * HOUR,
    failed: [{ name: `Dock ${hoursAgo}`, message }],
  });
  await seedRuns(world.context, [says('gate stuck, tide low', 9), says('gate stuck', 2), says('tide low', 1)]);
  await world.rows(`insert into failures (run_id, repo_id, test_id, flake_id, fingerprint, status, started_at, message)
    select run_id, repo_id, test_id, flake_id, fingerprint, status, started_at, message
    from failures, generate_series(1, 1000) where message not like '%,%'`);
  const phrases = [
    ['gate', 'stuck'],
    ['tide', 'low'],
  ];
  expect(await failuresWithPhrases(world.context.db, {}, phrases, 1)).toMatchObject([{ name: 'Dock 9' }]);
});

test('its grid shows the runs that executed any of its tests', async () => {
  const [{ job }] = await seedRuns(world.context, [
    outage('1', 9),
    { build: '2', startedAt: world.now - 8 * HOUR, passed: [specs[11]] },
    { build: '3', startedAt: world.now - 7 * HOUR, passed: ['Cache evicts an entry'] },
  ]);
  const testIds = (await world.rows('select test_id from failures')).map(({ test_id }) => Number(test_id));
  const cells = await gridCells(
    world.context.db,
    { id: await onlyFlake(), repo: 'example-org/widget', testIds, jobs: [job] },
    30,
  );
  expect(cells.map(({ run, outcome }) => `${run.build} ${outcome}`)).toEqual(['2 passed', '1 failed']);
});
