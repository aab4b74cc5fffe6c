import { describe, expect, test } from 'vitest';
import { DAY } from '../../src/model/time.js';
import { REPO } from '../support/context.js';
import { times, useProject } from '../support/project.js';
import { seededRandom } from '../support/prow-history.js';
import { prowRun, type RunDescription } from '../support/prow-runs.js';

const project = useProject();
const SPEC = 'Dock should berth a ferry in order of arrival';
const OTHER = 'Crane should lift a container onto the deck';
const GREEN = { passed: [SPEC, OTHER] };
const RED = { failed: [SPEC], passed: [OTHER] };
const SKIPPING = { skipped: [SPEC], passed: [OTHER] };

const fileOf = (run: RunDescription, name: string) =>
  prowRun(run).objects.find(([path]) => path.endsWith(name))[1] as string;
const FIRST_SUITE = { suite: 'First Suite', passed: ['Radio should hail the harbour master'] };
const LAYOUTS = {
  JUnit: (run: RunDescription) => run,
  'logs alone': (run: RunDescription) => ({ ...run, files: { 'artifacts/junit.xml': null } }),
  'a second suite that has no JUnit': (run: RunDescription) => ({
    ...run,
    log: `${fileOf(FIRST_SUITE, 'build-log.txt')}\n${fileOf(run, 'build-log.txt')}`,
    files: { 'artifacts/junit.xml': fileOf(FIRST_SUITE, 'junit.xml') },
  }),
};

async function fileFlake() {
  await project.run(GREEN, RED, GREEN, GREEN, RED, GREEN);
  expect(project.states()).toEqual(['open']);
}

describe.each(Object.entries(LAYOUTS))('with %s', (_, as) => {
  test('a breakage whose spec is skipped stays open and says so, and closes once it passes', async () => {
    await project.run(...[GREEN, ...times(4, RED)].map(as));
    expect(project.states()).toEqual(['open']);
    await project.pass(35, (day) => (day % 5 === 0 ? [as(SKIPPING)] : []), 15);
    expect(project.issues()).toMatchObject([{ state: 'open', body: expect.stringContaining('is skipped') }]);
    await project.run(...times(3, as(GREEN)));
    expect(project.states()).toEqual(['closed']);
  });

  test.each([
    ['pass it prove a flake', GREEN, ['open']],
    ['skip it prove nothing', SKIPPING, []],
  ])('two retests that %s', async (_, retest, states) => {
    const on = (pr: number, run: RunDescription) => as({ ...run, pr, base: 'one' });
    await project.run(on(9, GREEN), on(1, RED), on(2, RED), on(1, retest), on(2, retest));
    expect(project.states()).toEqual(states);
  });
});

test('a flake that went on failing while the service was stopped is updated, and never closed', async () => {
  await fileFlake();
  await project.pass(12, () => [GREEN]);
  await project.pass(20, (day) => [day % 5 === 3 ? RED : GREEN], 20);
  await project.beat();
  const [{ state, comments, body }] = project.issues();
  expect({ state, comments }).toEqual({ state: 'open', comments: [] });
  expect(body).toContain('2026-06-02');
  expect(body).not.toContain('not watched');
});

test('a flake that stays away for 31 watched days is closed', async () => {
  await fileFlake();
  await project.pass(32, (day) => (day % 4 === 0 ? [GREEN] : []));
  expect(project.states()).toEqual(['closed']);
});

test.each([
  ['the bucket answers 403', () => Object.assign(project, { refuses: () => true })],
  ['downloads answer 403', () => Object.assign(project, { refuses: (name) => name.includes('.') })],
  ['the bucket is empty', () => Object.assign(project.bucket, { put: () => {} }).objects.clear()],
  ['the globs leave the job out', () => project.configure({}, { jobs: ['pull-widget-*'] })],
])('for 35 days %s: the issue stays open, and shows as not watched', async (_, blind) => {
  await fileFlake();
  blind();
  await project.pass(35, (day) => (day % 4 === 0 ? [GREEN] : []));
  expect(project.issues()).toMatchObject([{ state: 'open', body: expect.stringContaining('not watched') }]);
  expect(await project.flakes()).toMatchObject([{ verdict: 'flaky', unwatchedSince: expect.any(String) }]);
});

test('a broken job that the next version replaces is retired, and a PR that fails its spec is told to look', async () => {
  const [old, next] = ['periodic-widget-e2e-1-34', 'periodic-widget-e2e-1-35'];
  await project.run(...[GREEN, ...times(5, RED)].map((run) => ({ ...run, job: old })));
  expect(await project.flakes()).toMatchObject([{ verdict: 'broken' }]);
  await project.pass(4, () => times(10, { ...GREEN, job: next }), 2);
  await project.run({ ...GREEN, job: next });
  expect(await project.flakes()).toMatchObject([{ resolution: { kind: 'retired' } }]);
  await project.run({ ...RED, pr: 7 });
  expect((await project.get(`/v1/pulls/${REPO}/7`)).failed).toMatchObject([{ advice: 'investigate' }]);
});

test('a first catch-up that cannot read the newer runs files no breakage that they end', async () => {
  project.upload(GREEN, ...times(5, RED));
  project.advance(DAY);
  const newer = project.upload(...times(3, GREEN));
  project.advance(2 * DAY);
  project.refuses = (name) => newer.some(({ path }) => name.startsWith(path));
  await project.beat();
  await project.beat();
  expect((await project.plan()).notFiled).toMatchObject([{ reason: expect.stringContaining('not all been read') }]);
  project.refuses = () => false;
  await project.pass(1);
  expect(await project.flakes()).toMatchObject([{ verdict: 'resolved' }]);
  expect(project.issues()).toEqual([]);
});

describe('what is not seen closes nothing', () => {
  const BLINDINGS = ['run', 'file', 'days', 'job'] as const;

  /** A filed flake or breakage that then fades, or does not. Every third day has one run. */
  function historyOf(seed: number) {
    const random = seededRandom(seed);
    const start = random() < 0.5 ? [GREEN, RED, GREEN, RED, GREEN] : [GREEN, ...times(4, RED)];
    const [rate, lastBadDay] = [0.05 + random() * 0.5, random() * 60];
    const days = Array.from({ length: 15 }, (_, index) => [3 * index, 3 * index < lastBadDay && random() < rate]);
    const from = Math.floor(random() * 10);
    return { start, days, blinding: BLINDINGS[seed % BLINDINGS.length], from, to: from + 5 + random() * 40 };
  }

  /** Whether the issue was closed by each beat. Blindness hides the failures, which is what could mislead. */
  async function closings({ start, days, blinding, from, to }, isBlind: boolean) {
    await project.reset();
    await project.run(...start);
    const hidden: string[] = [];
    const closed: boolean[] = [];
    for (const [day, fails] of days) {
      const isDark = isBlind && day >= from && day < to;
      const cut = { log: 'ERROR: tests failed\n', files: { 'artifacts/junit.xml': new Uint8Array(64) } };
      const [{ path }] = project.upload(fails ? { ...RED, ...(isDark && blinding === 'file' && cut) } : GREEN);
      if (isDark && fails && blinding === 'run') hidden.push(path);
      project.refuses = (name) => (isDark && blinding === 'days') || hidden.some((each) => name.startsWith(each));
      project.configure({}, isDark && blinding === 'job' ? { jobs: ['pull-widget-*'] } : {});
      project.advance(3 * DAY);
      if (day % 9 !== 6) continue;
      await project.beat();
      closed.push(closed.at(-1) || project.states()[0] === 'closed');
    }
    return closed;
  }

  test.each(Array.from({ length: Number(process.env.SEEDS ?? 4) }, (_, seed) => seed + 1))(
    'history %i',
    async (seed) => {
      const history = historyOf(seed);
      const [seeing, blind] = [await closings(history, false), await closings(history, true)];
      expect(blind.map((isClosed, beat) => isClosed && !seeing[beat])).not.toContain(true);
    },
  );
});
