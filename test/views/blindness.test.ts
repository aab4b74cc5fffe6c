import { describe, expect, test } from 'vitest';
import { DAY, HOUR } from '../../src/model/time.js';
import { REPO } from '../support/context.js';
import { times, useProject } from '../support/project.js';
import type { RunDescription } from '../support/prow-runs.js';
import type { Blindness, History } from '../support/random-history.js';
import {
  BLINDINGS,
  beatOnTime,
  RELEASE,
  randomBlindness,
  randomHistory,
  replay,
  seedsOr,
} from '../support/random-history.js';

const project = useProject();
const SEEDS = seedsOr(1, 4, 12);
const BLINDINGS_A_SEED = 2;
/** A service that stopped more lately than this cannot be told from one that is between two polls. */
const USUAL_LAG = 12 * HOUR;

type Answers = Map<string, { answer: string; why: string }>;

/** Every answer of now, by its question. An issue that is `quiet` counts as a yes, and one that is `failing` as a no. */
async function askAll({ pulls }: History): Promise<Answers> {
  const paths = [...pulls.map((pr) => `check?pr=${pr}`), 'report', 'report?branch=main', `report?branch=${RELEASE}`];
  const answers: Answers = new Map();
  for (const path of paths) {
    const { answer, markdown, status } = await project.get(`/v1/${path}`);
    expect(answer ?? status).not.toBe(500);
    if (answer) answers.set(path, { answer, why: markdown });
  }
  // Our own issues may be numbered otherwise in each world.
  for (const { title, status, reason } of (await project.get('/v1/audit')).issues ?? [])
    answers.set(`audit ${title}`, { answer: { quiet: 'yes', failing: 'no' }[status] ?? status, why: reason });
  return answers;
}

async function answersOver(history: History, blindness?: Blindness): Promise<Map<number, Answers>> {
  const lastSeen = history.beats.findLast((at) => at < blindness?.since) ?? 0;
  const answers = new Map<number, Answers>();
  for await (const at of replay(project, history, blindness)) {
    const isTooSoon = blindness?.isStopped && at - lastSeen <= USUAL_LAG;
    if (at > Math.max(lastSeen, history.beats[0]) && !isTooSoon) answers.set(at, await askAll(history));
  }
  return answers;
}

const changes = new Set<string>();

test.each(SEEDS)('in history %i, seeing less turns no answer into a yes', async (seed) => {
  const history = randomHistory(seed);
  const seeing = await answersOver(history);
  const wrong: string[] = [];
  for (let turn = 0; turn < BLINDINGS_A_SEED; turn++) {
    const kind = BLINDINGS[(seed * BLINDINGS_A_SEED + turn) % BLINDINGS.length];
    for (const [at, answers] of await answersOver(history, randomBlindness(history, kind, seed))) {
      for (const [question, blind] of answers) {
        const truth = seeing.get(at).get(question);
        changes.add(`${/^\w+/.exec(question)}: ${truth?.answer} to ${blind.answer}`);
        if (blind.answer === 'yes' && (truth?.answer === 'no' || truth?.answer === 'unknown'))
          wrong.push(`${question} at ${new Date(at).toISOString()}: ${truth.why}\n\nBut with ${kind}: ${blind.why}`);
      }
    }
  }
  expect(wrong, wrong.join('\n\n')).toHaveLength(0);
});

test('the histories give every answer, and seeing less takes some of them away but not all', () => {
  const wanted = ['no to no', 'no to unknown', 'yes to unknown', 'yes to yes'];
  expect([...changes]).toEqual(
    expect.arrayContaining([
      ...['check', 'report', 'audit'].flatMap((question) => wanted.map((change) => `${question}: ${change}`)),
      'check: unknown to unknown',
    ]),
  );
});

describe('cases that few histories have', () => {
  const SPEC = 'Dock should berth a ferry in order of arrival';
  const [GREEN, RED] = [{ passed: [SPEC] }, { failed: [SPEC] }];
  const refused = (...runs: RunDescription[]) => runs.map((run) => ({ ...run, isRefused: true }));
  const health = async () => (await project.get('/v1/report')).answer;

  async function read(runs: (RunDescription & { isRefused?: boolean })[], daysLater = 0) {
    const hidden = project.upload(...runs).filter((_, index) => runs[index].isRefused);
    project.refuses = (name) => hidden.some(({ path }) => name.startsWith(path));
    project.advance(daysLater * DAY);
    await beatOnTime(project);
  }

  test.each([
    ['one job', times(4, RED)],
    ['two jobs', [{ ...RED, pr: 1 }, { ...RED, pr: 2 }, RED, RED]],
  ])('one pass after four unread runs of %s does not make a branch healthy', async (_, streak) => {
    await read([GREEN, ...refused(...streak), GREEN]);
    expect(await health()).toBe('unknown');
    project.upload(GREEN);
    await beatOnTime(project);
    expect(await health()).toBe('yes');
  });

  test('unread runs do not turn a breakage that has ended into a flake that excuses a PR', async () => {
    await read([GREEN, RED, ...refused(...times(4, RED)), ...times(3, GREEN), { ...RED, pr: 7 }]);
    expect((await project.get('/v1/check?pr=7')).answer).toBe('no');
  });

  test('a branch is in doubt once the listing of its job has failed for a while', async () => {
    await read([GREEN]);
    project.upload(RED);
    project.refuses = (name) => name === 'logs/periodic-widget-e2e/';
    await beatOnTime(project);
    project.advance(HOUR);
    expect(await health()).toBe('unknown');
  });

  test.each([
    [
      'unread passes make its flake seem frequent',
      [...refused(...times(12, GREEN)), GREEN, RED, GREEN, RED],
      'failing',
    ],
    ['it fails on a job that was never read', refused({ ...RED, job: 'periodic-widget-arm' }), 'unknown'],
  ])('an issue is not quiet when %s', async (_, runs, status) => {
    project.tracker.openIssue(REPO, { title: `[Flaky test] ${SPEC}`, labels: ['kind/flake'] });
    await read([...runs, ...times(5, GREEN)], 3);
    expect((await project.get('/v1/audit')).issues).toMatchObject([{ status }]);
  });
});
