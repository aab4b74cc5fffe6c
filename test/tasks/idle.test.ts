import { expect, test, vi } from 'vitest';
import { memoryForge } from '../../src/demo/memory-forge.js';
import { memoryRepos } from '../../src/demo/memory-repos.js';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/model/time.js';
import { TrackerError } from '../../src/model/tracker.js';
import { acceptRun } from '../../src/tasks/intake.js';
import { perform } from '../../src/tasks/perform.js';
import { syncOnce } from '../../src/tasks/sync.js';
import { tick } from '../../src/tasks/tick.js';
import { ingestWork } from '../../src/tasks/work.js';
import { recordingQueue } from '../support/app.js';
import { REPO, testConfig } from '../support/context.js';
import { useWorld } from '../support/ingest-world.js';
import type { RunDescription } from '../support/prow-runs.js';
import { statementsOf } from '../support/statements.js';

const world = useWorld();
const [FILED, OTHER] = ['Dock berths a ferry', 'Crane lifts a crate'];
const retried = (name: string) => ({
  flaked: [{ name, message: `${name} in vain`, location: `test/${name[0]}_test.go:1` }],
});
const green = { passed: [FILED, OTHER] };

/** A service whose one flake has been filed, and that has come to rest. */
async function atRest(issues = {}, greenBetween = 0) {
  // A second passes with each write, so that the writer need not pause.
  const github = memoryRepos(() => {
    world.now += SECOND;
    return world.now;
  });
  const forge = memoryForge(github);
  const tracker = forge.tracker(REPO);
  const listings = vi.spyOn(tracker, 'list');
  world.context.forge = { ...forge, tracker: () => tracker };
  world.context.config = testConfig({ issues: { mode: 'file', ...issues } });
  const queue = recordingQueue();
  /** Delayed messages are lost. */
  async function drain() {
    for (let next = queue.sent.shift(); next; next = queue.sent.shift())
      if (next.delayMs === 0) await perform(world.context, queue, next.work);
  }
  async function beat() {
    world.now += MINUTE;
    await tick(world.context, queue).then(drain);
  }
  async function announce(run: RunDescription) {
    world.now += SECOND;
    const { id } = await acceptRun(world.context, world.upload(run).url);
    await queue.send([ingestWork(id)]).then(drain);
  }
  for (let pr = 100; pr < 100 + greenBetween; pr++)
    world.upload({ pr, startedAt: world.now - DAY + 1.5 * HOUR + pr, ...green });
  for (let pr = 1; pr <= 5; pr++)
    world.upload({ pr, startedAt: world.now - DAY + pr * HOUR, ...(pr <= 2 ? retried(FILED) : green) });
  for (let beats = 0; beats < 4; beats++) await beat();
  listings.mockClear();
  return { github, tracker, listings, beat, announce };
}

const sent = (work: () => unknown) => statementsOf(world.context.db, work);
const isBulky = (statement: string) => /^select .*"(judgement|body)"(?!->)/s.test(statement);
const passes = async () => (await world.rows("select judgement->'progress'->'passes' as n from flakes"))[0].n;

test.each([true, false])(
  'an idle beat loads no verdict and no issue (with credentials: %s)',
  async (hasCredentials) => {
    const { beat, listings } = await atRest(hasCredentials ? {} : { mode: 'draft' });
    world.context.forge.hasCredentials = hasCredentials;
    await beat();
    listings.mockClear();
    expect((await sent(beat)).filter(isBulky)).toEqual([]);
    expect(listings).toHaveBeenCalledTimes(Number(hasCredentials));
  },
);

test('a green run that only adds a pass asks GitHub nothing, and the next beat counts it', async () => {
  // A rare flake, which is many passes away from being resolved.
  const { announce, beat, listings } = await atRest({}, 10);
  const before = await passes();
  expect((await sent(() => announce({ pr: 9, ...green }))).length).toBeLessThanOrEqual(11);
  expect(listings).not.toHaveBeenCalled();
  await beat();
  expect(await passes()).toBe(before + 1);
});

test('a green run that proves a flake is filed without waiting for a beat', async () => {
  const { announce, github } = await atRest();
  for (const pr of [7, 8]) await announce({ pr, failed: retried(OTHER).flaked });
  expect(github.issues(REPO)).toHaveLength(1);
  for (const pr of [7, 8]) await announce({ pr, ...green });
  expect(github.issues(REPO)).toHaveLength(2);
});

test("a green run of another job brings a PR's comment up to date", async () => {
  const { announce, listings } = await atRest({ pr_comments: true });
  await announce({ pr: 7, failed: retried(FILED).flaked });
  listings.mockClear();
  await announce({ pr: 8, job: 'pull-widget-lint', passed: ['Lint'] });
  expect(listings).not.toHaveBeenCalled();
  await announce({ pr: 7, job: 'pull-widget-lint', passed: ['Lint'] });
  expect(listings).toHaveBeenCalled();
});

type Service = Awaited<ReturnType<typeof atRest>>;
const uploadOther = () => [7, 8].map((pr) => world.upload({ pr, ...retried(OTHER) }));

test.each<[string, object, (service: Service) => unknown]>([
  ['runs that only polling finds', {}, uploadOther],
  [
    "a person's issue that covers the flake",
    { max_open: 1 },
    async ({ github, beat }) => {
      uploadOther();
      for (let beats = 0; beats < 4; beats++) await beat();
      github.openIssue(REPO, { title: `[Flaky] ${OTHER}`, body: `${OTHER} in vain`, labels: ['kind/flake'] });
    },
  ],
  [
    'a change of settings',
    { mode: 'draft' },
    () => Object.assign(world.context, { config: testConfig({ issues: { mode: 'file' } }) }),
  ],
  [
    'a cap that time has lifted',
    { max_per_day: 1 },
    async ({ beat }) => {
      uploadOther();
      for (let beats = 0; beats < 4; beats++) await beat();
      world.now += DAY - 15 * MINUTE;
      for (let beats = 0; beats < 4; beats++) await beat();
      world.now += 30 * MINUTE;
    },
  ],
  [
    'a write that GitHub refused',
    {},
    async ({ tracker, beat }) => {
      const create = vi.spyOn(tracker, 'create').mockRejectedValue(new TrackerError('unavailable', 'GitHub is down'));
      uploadOther();
      for (let beats = 0; beats < 2; beats++) await beat();
      create.mockRestore();
      world.now += 5 * MINUTE;
    },
  ],
])('after %s, the beats write all that a whole sync would', async (_, issues, change) => {
  const service = await atRest(issues);
  await change(service);
  const before = JSON.stringify(service.github.issues(REPO));
  await service.beat();
  await service.beat();
  expect(JSON.stringify(service.github.issues(REPO))).not.toBe(before);
  expect(await syncOnce(world.context)).toMatchObject({ writes: 0, errors: [] });
});
