import { beforeEach } from 'vitest';
import { memoryForge } from '../../src/demo/memory-forge.js';
import { memoryRepos } from '../../src/demo/memory-repos.js';
import { RefusedError } from '../../src/model/source.js';
import { DAY, HOUR, MINUTE } from '../../src/model/time.js';
import { perform } from '../../src/tasks/perform.js';
import { planRepo } from '../../src/tasks/plan.js';
import { tick } from '../../src/tasks/tick.js';
import { recordingQueue, testApp } from './app.js';
import { REPO, type TestContext, testConfig, testContext, useDatabase } from './context.js';
import { emptyDatabase } from './database.js';
import { memoryBucket } from './memory-bucket.js';
import { prowRun, type RunDescription } from './prow-runs.js';

/** The whole service in file mode: its schedule polls a bucket in memory and files into a tracker in memory, on a test clock. */
export function useProject() {
  const database = useDatabase();
  let time = 0;
  const project = {
    context: {} as TestContext,
    bucket: memoryBucket(),
    tracker: memoryRepos(),
    /** Which names the bucket answers with a 403. */
    refuses: (_name: string) => false,
    now: () => time,
    advance(milliseconds: number) {
      time += milliseconds;
    },
    configure(issues = {}, repo = {}) {
      project.context.config = testConfig({ issues: { mode: 'file', ...issues }, explain: { budget_mb: 0 }, ...repo });
    },
    /** Each starts an hour after the last thing that happened, and only lies in the bucket. */
    upload(...descriptions: RunDescription[]) {
      return descriptions.map((description) => {
        time += HOUR;
        const run = prowRun({ startedAt: time - 30 * MINUTE, base: `at ${time}`, ...description });
        project.bucket.put(run.objects);
        return run;
      });
    },
    /** One beat of the schedule and all that follows from it. Settling goes first, as it may on a real queue. */
    async beat() {
      const queue = recordingQueue();
      await tick(project.context, queue);
      queue.sent.sort((a, b) => Number(b.work.kind === 'settle') - Number(a.work.kind === 'settle'));
      for (let next = queue.sent.shift(); next; next = queue.sent.shift()) {
        // A second passes with each message, so that the writer need not pause.
        time += Math.max(next.delayMs, 1000);
        await perform(project.context, queue, next.work);
      }
    },
    async run(...descriptions: RunDescription[]) {
      const uploaded = project.upload(...descriptions);
      await project.beat();
      return uploaded;
    },
    /** Lets days pass, with a beat after each `step` of them. */
    async pass(days: number, eachDay: (day: number) => RunDescription[] = () => [], step = 8) {
      for (let day = 1; day <= days; day++) {
        const end = time + DAY;
        project.upload(...eachDay(day));
        time = Math.max(time, end);
        if (day % step === 0 || day === days) await project.beat();
      }
    },
    issues: () => project.tracker.issues(REPO),
    states: () => project.issues().map(({ state }) => state),
    plan: () => planRepo(project.context, project.context.config.repos[0]),
    get: async (path: string) => (await testApp(project.context).request(path)).json(),
    flakes: async () => (await project.get('/v1/flakes')).items,
    async reset() {
      await emptyDatabase(database.db);
      time = Date.UTC(2026, 4, 4, 1);
      const stored = memoryBucket();
      Object.assign(project, { bucket: stored, tracker: memoryRepos(project.now), refuses: () => false });
      const guard = (name: string) => {
        if (project.refuses(name)) throw new RefusedError(`403 for ${name}`);
        return name;
      };
      const bucket = {
        list: (options) => stored.list({ ...options, prefix: guard(options.prefix) }),
        open: async (name) => stored.open(guard(name)),
      };
      project.context = testContext({ db: database.db, bucket, forge: memoryForge(project.tracker), now: project.now });
      project.configure();
    },
  };
  beforeEach(project.reset);
  return project;
}

export const times = <Item>(count: number, item: Item): Item[] => Array(count).fill(item);
