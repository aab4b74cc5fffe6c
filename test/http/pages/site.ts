import type { Context } from '../../../src/context.js';
import { judgeDirty } from '../../../src/tasks/judge.js';
import { testApp } from '../../support/app.js';
import { testContext, useDatabase } from '../../support/context.js';
import { prowRun, type RunDescription, type SpecFailure } from '../../support/prow-runs.js';
import { seedRuns } from '../../support/seed.js';
import { readPage } from './reading.js';

export const SPEC = 'Widget should spin up';
export const FAILURE = {
  name: SPEC,
  message: 'pod e2e-x7k2p/spinner-9fzq4 never reached the steady state\nExpected true',
};

/** The specs fail on a PR and then pass on the same commit, which proves them flaky. */
export function flakyOn(
  pr: number,
  failed: Exclude<SpecFailure, string>[],
  more: RunDescription = {},
): RunDescription[] {
  return [
    { pr, failed, passed: ['Widget should stay calm'], ...more },
    { pr, passed: ['Widget should stay calm', ...failed.map(({ name }) => name)], ...more },
  ];
}

/** Gives the file a database, and a way to serve runs from it. */
export function useSite() {
  const database = useDatabase();
  return async (descriptions: RunDescription[] = [], parts: Partial<Context> = {}) => {
    const context = testContext({ db: database.db, ...parts });
    const runs = await seedRuns(context, descriptions);
    for (const { repo } of context.config.repos) await judgeDirty(context, repo);
    const { request } = testApp(context);
    return { context, runs, request, open: (path: string, init?: RequestInit) => readPage(request(path, init)) };
  };
}

export function logOf(description: RunDescription) {
  return String(prowRun(description).objects.find(([path]) => path.endsWith('build-log.txt'))?.[1]);
}
