import { afterEach, beforeEach } from 'vitest';
import type { Context } from '../../../src/context.js';
import { defaultSettings, memoryForge } from '../../../src/demo/memory-forge.js';
import { memoryRepos } from '../../../src/demo/memory-repos.js';
import { githubForge } from '../../../src/github/forge.js';
import { readFlakeMarker } from '../../../src/issues/marker.js';
import { HOUR, MINUTE } from '../../../src/model/time.js';
import * as trackerTables from '../../../src/store/schema/issues.js';
import { loadFilings } from '../../../src/store/tracker/filings.js';
import { judgeDirty, markStale } from '../../../src/tasks/judge.js';
import { planRepo } from '../../../src/tasks/plan.js';
import { regroupIfStale } from '../../../src/tasks/regroup.js';
import { syncIssues } from '../../../src/tasks/sync-issues.js';
import { knownFlakes } from '../../../src/views/coverage.js';
import { getFlake } from '../../../src/views/flakes.js';
import { REPO, testConfig, testContext, useDatabase } from '../../support/context.js';
import { type FakeGitHub, startFakeGitHub } from '../../support/fake-github.js';
import type { RunDescription, SpecFailure } from '../../support/prow-runs.js';
import { seedRuns, watchJobs } from '../../support/seed.js';

export const SPEC = 'Widget queue when it is full should admit the next widget in order';
export const OTHER_SPEC = 'Gadget controller when a gadget is deleted should release its finalizer';
export const THIRD_SPEC = 'Sprocket webhook when the spec is invalid should reject the update';

/** Each spec has a job of its own. One that a job ran only on a few PRs would look unmerged. */
function jobOf(spec: SpecFailure) {
  const name = typeof spec === 'string' ? spec : spec.name;
  return `pull-widget-${name === SPEC ? 'e2e' : name.split(' ')[0].toLowerCase()}`;
}

/** A repo in file mode, its tracker and a clock, all new for each test. Only `overHttp` are there requests and faults. */
export function useWorld({ overHttp = false } = {}) {
  const database = useDatabase();
  let time = 0;
  let pr = 0;

  const world = {
    github: {} as FakeGitHub,
    context: {} as Context,
    /** The pauses that the writer asked for. */
    waits: [] as number[],
    now: () => time,
    advance(milliseconds: number) {
      time += milliseconds;
    },
    configure(issues = {}, repo = {}) {
      world.context.config = testConfig({ issues: { mode: 'file', ...issues }, ...repo });
    },

    /** Each run starts a minute after the last thing that happened, and has finished when this returns. */
    async runs(...descriptions: RunDescription[]) {
      const timed = descriptions.map((description) => {
        time += 30 * MINUTE;
        return { startedAt: time - 29 * MINUTE, ...description };
      });
      return seedRuns(world.context, timed);
    },
    /** Failures that a retry proves, each on a PR of its own. */
    flake: (spec: SpecFailure = SPEC, times = 2, more: RunDescription = {}) =>
      world.runs(...Array.from({ length: times }, () => ({ pr: ++pr, job: jobOf(spec), flaked: [spec], ...more }))),
    pass: (spec: string, times: number) => world.runs(...Array.from({ length: times }, () => ({ passed: [spec] }))),
    fail: (spec: string, times: number) => world.runs(...Array.from({ length: times }, () => ({ failed: [spec] }))),

    /** As if every job had been polled until now. */
    async judge() {
      await watchJobs(world.context, 0, time);
      for (const repo of world.context.config.repos) {
        await regroupIfStale(world.context, repo);
        await markStale(world.context, repo.repo);
        await judgeDirty(world.context, repo.repo);
      }
    },
    syncOnly: (context = world.context, index = 0) =>
      syncIssues(context, context.config.repos[index], { wait: async (ms) => void world.waits.push(ms) }),
    async sync() {
      await world.judge();
      return world.syncOnly();
    },
    /** Syncs until nothing is left to retry within the hour. */
    async settle() {
      for (let passes = 0; passes < 20; passes++) {
        const { retryAt } = await world.sync();
        if (retryAt === null || retryAt > time + HOUR) return;
        time = Math.max(time, retryAt);
      }
      throw new Error('syncing does not come to rest');
    },
    plan: () => planRepo(world.context, world.context.config.repos[0]),
    issues: () => world.github.issues(REPO),
    states: () => world.issues().map(({ state }) => state),
    comments: (number: number) => world.github.issue(REPO, number).comments.map(({ body }) => body),
    async flakeIds() {
      const { actions, notFiled } = await planRepo(
        { ...world.context, forge: githubForge({}) },
        world.context.config.repos[0],
      );
      return [...actions, ...notFiled].map(({ flake }) => flake.id);
    },
    flakeOf: (number: number) => readFlakeMarker(world.github.issue(REPO, number).body) as string,
    linkOf: async (id: string) => (await getFlake(world.context, id))?.issue ?? undefined,
    links: async () =>
      [...(await knownFlakes(world.context, await world.flakeIds())).values()].flatMap(({ issue }) => issue ?? []),
    async notes() {
      const filings = await loadFilings(database.db, REPO, await world.flakeIds());
      return filings.flatMap(({ note }) => note ?? []);
    },
    signIn: (env: Context['env']) => void Object.assign(world.context, { env, forge: githubForge(env, world.now) }),
    /** Puts an empty GitHub on loopback in the place of the tracker in memory. */
    async serve() {
      world.github = await startFakeGitHub({ now: world.now });
      world.signIn(world.github.env);
    },
    /** A person reports `SPEC`. */
    report: (fields = {}) => world.github.openIssue(REPO, { title: `[Flaky test] ${SPEC}`, ...fields }),
    /** Issue 1, open, for `SPEC`. */
    async file() {
      await world.flake();
      await world.sync();
      time += HOUR;
    },
    /** Forgets all that was read from the tracker or written to it. The runs stay. */
    async loseTrackerRecords() {
      for (const table of Object.values(trackerTables)) await database.db.delete(table);
    },
    async reset() {
      time = Date.UTC(2026, 4, 4, 1);
      pr = 100;
      world.waits = [];
      const [repos, settings] = [memoryRepos(world.now), defaultSettings()];
      world.github = { ...repos, settings } as FakeGitHub;
      world.context = testContext({ db: database.db, forge: memoryForge(repos, settings), now: world.now });
      if (overHttp) await world.serve();
      world.configure();
    },
  };
  beforeEach(world.reset);
  afterEach(() => world.github.close?.());
  return world;
}
