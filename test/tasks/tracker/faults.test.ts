import { drizzle as onPostgres } from 'drizzle-orm/node-postgres';
import { drizzle as onPglite } from 'drizzle-orm/pglite';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readCommentMarker, readFlakeMarker } from '../../../src/issues/marker.js';
import { HOUR, MINUTE, SECOND } from '../../../src/model/time.js';
import type { Db } from '../../../src/store/db.js';
import * as schema from '../../../src/store/schema/issues.js';
import { trackerStatus } from '../../../src/store/tracker/lease.js';
import { knownFlakes } from '../../../src/views/coverage.js';
import { REPO } from '../../support/context.js';
import { emptyDatabase, onRealPostgres } from '../../support/database.js';
import type { FakeRequest, Fault } from '../../support/fake-github.js';
import { commit } from '../../support/prow-runs.js';
import { OTHER_SPEC, SPEC, THIRD_SPEC, useWorld } from './world.js';

const world = useWorld({ overHttp: true });
const seed = Number(process.env.FAULT_SEED ?? 1);

const isCreate = ({ method, path }: FakeRequest) => method === 'POST' && path.endsWith('/issues');

function failOnce(matches: (request: FakeRequest) => boolean, fault: Fault) {
  world.github.setFaults((request) => {
    if (!matches(request)) return undefined;
    world.github.setFaults();
    return fault;
  });
}

/** Another handle on the same database, which calls `before` ahead of each statement. */
function watchedDb(before: (statement: string) => void): Db {
  const client = Reflect.get(world.context.db, '$client');
  const config = { logger: { logQuery: before } };
  return onRealPostgres ? onPostgres(client, config) : onPglite(client, config);
}

describe('a fault at each step in turn', () => {
  const MENDED = 'Gear scheduler when gears mesh should spread them over all the nodes';
  const ADOPTED = 'Lever cache when a lever is pulled should drop its stale entries';
  const tables = Object.values(schema);

  /** Leaves one pass with an issue to open, one to adopt, one to update, one to reopen and one to close. */
  async function prepare() {
    await world.pass(MENDED, 4);
    await world.fail(MENDED, 4);
    await world.flake(SPEC);
    await world.flake(OTHER_SPEC);
    await world.sync();
    const numberOf = (spec: string) => world.issues().find(({ title }) => title.includes(spec))?.number as number;
    world.github.closeIssue(REPO, numberOf(OTHER_SPEC));
    world.github.editIssue(REPO, numberOf(SPEC), { body: `A note.\n\n${world.issues()[numberOf(SPEC) - 1].body}` });
    world.github.openIssue(REPO, { title: `Flaky: ${ADOPTED}` });
    await world.pass(MENDED, 4);
    for (const spec of [SPEC, OTHER_SPEC, THIRD_SPEC, ADOPTED]) await world.flake(spec);
    await world.judge();

    const { db } = world.context;
    const time = world.now();
    const issues = structuredClone(world.github.numbered(REPO));
    const rows = [];
    for (const table of tables) rows.push(await db.select().from(table));
    return async function restore() {
      world.advance(time - world.now());
      world.github.numbered(REPO).splice(0, Infinity, ...structuredClone(issues));
      for (const [index, table] of tables.entries()) {
        await db.delete(table);
        if (rows[index].length > 0) await db.insert(table).values(rows[index]);
      }
    };
  }

  async function outcome() {
    world.github.setFaults();
    for (let passes = 0; passes < 5; passes++) {
      world.advance(MINUTE + SECOND);
      if ((await world.syncOnly()).retryAt === null) break;
    }
    const rows = await world.context.db.select().from(schema.flakeIssues);
    const links = await knownFlakes(
      world.context,
      rows.map(({ flakeId }) => flakeId),
    );
    return {
      issues: world.issues().map(({ title, body, state, labels, comments }) => ({
        ...{ title, body, state, labels },
        comments: comments.map((comment) => comment.body),
      })),
      links: [...links].map(([id, { number, state, recurredAt }]) => [id, number, state, recurredAt !== null]).sort(),
    };
  }

  test('the tracker ends as after an undisturbed pass: one issue a flake, and each comment once', async () => {
    const restore = await prepare();
    const commits: string[] = [];
    const isCommit = (statement: string) => /^(insert|update|delete|commit)/.test(statement);
    world.github.requests.length = 0;
    await world.syncOnly({ ...world.context, db: watchedDb((each) => void (isCommit(each) && commits.push(each))) });
    const calls = [...world.github.requests];
    const calm = await outcome();

    expect(new Set(calm.issues.map(({ body }) => readFlakeMarker(body))).size).toBe(5);
    expect(calm.issues.map(({ state }) => state).sort()).toEqual(['closed', 'open', 'open', 'open', 'open']);
    const kinds = calm.issues.flatMap(({ comments }) => comments.map((body) => readCommentMarker(body)?.split(':')[0]));
    expect(kinds.sort()).toEqual(['close', 'flake', 'reopen']);

    const lostAnswers: Fault[] = [
      { status: 502, after: true },
      { status: 'cut', after: true },
    ];
    const refusals: Fault[] = [{ status: 500 }, { status: 'cut' }, { status: 429, headers: { 'retry-after': '30' } }];
    const pick = <Item>(items: Item[], salt: number) =>
      fc.sample(fc.constantFrom(...items), { seed: seed * 1000 + salt, numRuns: 1 })[0];

    for (const [index, call] of calls.entries()) {
      for (const fault of [pick(refusals, index), ...(call.isWrite ? [pick(lostAnswers, index)] : [])]) {
        await restore();
        let seen = -1;
        // A read is tried twice, so it has to fail twice.
        const last = index + (call.isWrite ? 0 : 1);
        world.github.setFaults(() => (++seen >= index && seen <= last ? fault : undefined));
        await world.syncOnly();
        expect(await outcome(), `${JSON.stringify(fault)} at ${call.method} ${call.path}`).toEqual(calm);
      }
    }

    for (const [index, commit] of commits.entries()) {
      await restore();
      const isCrash = pick([true, true, false], index);
      let seen = -1;
      const db = watchedDb((statement) => {
        const isHit = isCommit(statement) && ++seen === index;
        if (isHit && isCrash) world.github.setFaults(() => ({ status: 'cut' }));
        if (isHit || (isCrash && seen >= index && statement !== 'rollback')) throw new Error('the database is gone');
      });
      await world.syncOnly({ ...world.context, db }).catch(() => {});
      expect(await outcome(), `${isCrash ? 'crash' : 'error'} at ${index}: ${commit}`).toEqual(calm);
    }
  }, 600_000);
});

test('a lost answer or a crash at any write repeats no board, no reply to a split and no news of a fix', async () => {
  world.github.addCommits(...['old', 'fix'].map(commit));
  world.github.openIssue(REPO, { title: `Flaky: ${OTHER_SPEC}` });
  await world.flake(SPEC, 4, { base: 'old' });
  await world.flake(OTHER_SPEC);
  await world.sync();
  world.github.closeIssue(REPO, 2, { commit: commit('fix') });
  await world.sync();
  await world.runs(...Array.from({ length: 8 }, (_, pr) => ({ pr: 500 + pr, base: 'fix', passed: [SPEC] })));
  world.github.comment(REPO, 1, '/flakehound split');
  world.configure({ board: true });
  await world.judge();

  // Each write takes effect, and then in turn its answer is lost or the database goes away.
  let [writes, isDown] = [0, false];
  const db = watchedDb((statement) => {
    if (isDown && statement !== 'rollback') throw new Error('the database is gone');
  });
  world.github.setFaults(({ isWrite }) => {
    if (!isWrite) return undefined;
    isDown = ++writes % 2 === seed % 2;
    return isDown ? undefined : { status: 502, after: true };
  });
  for (let passes = 0; passes < 8; passes++) {
    isDown = false;
    world.advance(MINUTE + SECOND);
    await world.syncOnly({ ...world.context, db }).catch(() => {});
  }
  world.github.setFaults();
  expect(await world.syncOnly()).toEqual({ writes: 0, retryAt: null, error: null });
  const kinds = (number: number) => world.comments(number).map((body) => readCommentMarker(body)?.split(':')[0]);
  expect([kinds(1), kinds(2)]).toEqual([['flake', undefined, 'split'], ['held']]);
  expect(
    world
      .issues()
      .slice(2)
      .map(({ title }) => title)
      .sort(),
  ).toEqual(['Flake board', expect.stringContaining(OTHER_SPEC)]);
});

describe('a creation of unknown outcome', () => {
  test('is found by its number although the listing never shows it', async () => {
    await world.flake();
    failOnce(isCreate, { status: 504, after: true });
    await world.sync();
    world.github.openIssue(REPO, {});
    world.github.settings.isListed = ({ number }) => number !== 1;
    await world.settle();
    expect(world.issues().map(({ author }) => author)).toEqual(['flakehound-bot', 'reporter']);
    expect(await world.links()).toMatchObject([{ number: 1 }]);
  });

  test('is not tried again until the first attempt must be over', async () => {
    await world.flake();
    failOnce(isCreate, { status: 'cut' });
    await world.sync();
    await world.flake(SPEC, 1);
    world.advance(-30 * MINUTE + 20 * SECOND);
    expect(await world.syncOnly()).toMatchObject({ writes: 0, retryAt: world.now() + 10 * SECOND });
    world.advance(10 * SECOND);
    expect((await world.syncOnly()).writes).toBe(1);
  });
});

test('on a new database our issue is taken up again, though it was listed before its flake was known', async () => {
  await world.file();
  await emptyDatabase(world.context.db);
  await world.sync();
  const [run] = await world.flake();
  await world.sync();
  expect(world.issues()).toMatchObject([{ body: expect.stringContaining(run.build), comments: [] }]);
});

describe('two writers', () => {
  test('that start at once file each flake once', async () => {
    for (const spec of [SPEC, OTHER_SPEC]) await world.flake(spec);
    await world.judge();
    const results = await Promise.all(Array.from({ length: 5 }, () => world.syncOnly()));
    expect(world.issues()).toHaveLength(2);
    expect(results.map(({ retryAt }) => retryAt)).toContain(world.now() + 2 * SECOND);
  });

  /** The first writer's request hangs for so long that a second takes over and finishes. */
  async function overtakeAt(matches: (request: FakeRequest) => boolean) {
    await world.flake();
    world.github.setFaults(async (request) => {
      if (!matches(request)) return undefined;
      world.github.setFaults();
      world.advance(MINUTE);
      await world.syncOnly();
    });
    await world.sync();
    await world.settle();
  }

  test('one that has lost its lease does not write', async () => {
    await overtakeAt(({ path }) => path === `/repos/${REPO}`);
    expect(world.states()).toEqual(['open']);
  });

  test('when a creation lands after all, the newer issue is closed', async () => {
    await overtakeAt(isCreate);
    expect(world.states()).toEqual(['open', 'closed']);
  });
});

describe('the listing', () => {
  function fillTracker(count: number) {
    for (let each = 1; each < count; each++) world.github.openIssue(REPO, { title: `Request ${each}` });
    world.github.openIssue(REPO, { title: `Flaky: ${SPEC}` });
  }

  test('goes on where it stopped, and nothing is filed until it is complete', async () => {
    world.github.settings.pageSize = 1;
    fillTracker(105);
    await world.flake(OTHER_SPEC);
    expect(await world.sync()).toEqual({ writes: 0, retryAt: world.now(), error: null });
    expect(await world.notes()).toEqual([expect.stringContaining('listed')]);
    world.github.requests.length = 0;
    expect((await world.sync()).writes).toBe(1);
    expect(world.github.requests.length).toBeLessThan(20);
  });

  test.each([
    ['empty', 3, () => false],
    ['empty, of a large tracker', 50, () => false],
    ['cut short', 50, ({ number }: { number: number }) => number < 10],
  ])('that is %s hides no issue', async (_, count, isListed) => {
    fillTracker(count);
    world.github.settings.isListed = isListed;
    await world.flake();
    await world.sync();
    expect(world.issues()).toHaveLength(count);
    world.github.settings.isListed = () => true;
    await world.settle();
    expect(world.issues()).toHaveLength(count);
    expect(world.comments(count)).toHaveLength(1);
  });

  test('that skips an issue hides it no more than one that ends early', async () => {
    fillTracker(3);
    world.github.openIssue(REPO, {});
    world.github.settings.isListed = ({ number }) => number !== 3;
    await world.flake();
    await world.sync();
    expect(world.issues().map(({ comments }) => comments.length)).toEqual([0, 0, 1, 0]);
  });

  test('that is late hides no report filed a moment ago', async () => {
    await world.sync();
    await world.flake();
    fillTracker(2);
    world.github.settings.isListed = () => false;
    await world.sync();
    expect(world.issues()).toHaveLength(2);
    expect(world.comments(2)).toHaveLength(1);
  });

  test('keeps little of what was closed long ago, and no secret or NUL', async () => {
    world.github.openIssue(REPO, { body: `\0token ghp_${'a'.repeat(36)}\n${'log line\n'.repeat(5000)}` });
    world.github.openIssue(REPO, { pull: { base: 'main' } });
    world.github.closeIssue(REPO, 1);
    await world.sync();
    world.advance(31 * 24 * HOUR);
    await world.sync();
    const [issue, ...others] = await world.context.db.select().from(schema.trackerIssues);
    expect(issue.body).toMatch(/^token \[masked\]\nlog line.{400,590}$/s);
    expect(others).toEqual([]);
  });
});

describe('limits and refusals', () => {
  test.each([
    ['retry-after', () => ({ 'retry-after': '90' }), 90],
    ['the reset', () => ({ 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': `${world.now() / 1000 + 600}` }), 600],
    ['a minute, if nothing is said', () => ({}), 60],
  ])('a rate limit stops all requests until %s', async (_, headers, seconds) => {
    await world.flake();
    failOnce(isCreate, { status: 403, message: 'You have exceeded a secondary rate limit', headers: headers() });
    const retryAt = world.now() + seconds * SECOND;
    expect(await world.sync()).toMatchObject({ retryAt, error: expect.stringContaining('rate limit') });

    world.github.requests.length = 0;
    world.advance(seconds * SECOND - 1);
    expect(await world.sync()).toMatchObject({ retryAt });
    expect(world.github.requests).toEqual([]);
    world.advance(1);
    expect(await world.sync()).toEqual({ writes: 1, retryAt: null, error: null });
  });

  test('writes are a second apart', async () => {
    for (const spec of [SPEC, OTHER_SPEC, THIRD_SPEC]) await world.flake(spec);
    await world.sync();
    expect(world.waits).toEqual([SECOND, SECOND]);
  });

  test('in a busy hour new issues are still opened, and edits wait', async () => {
    await world.file();
    await world.flake(SPEC, 1);
    await world.flake(OTHER_SPEC);
    await world.context.db.update(schema.trackers).set({ hourStartedAt: world.now(), writesThisHour: 200 });
    expect(await world.sync()).toEqual({ writes: 1, retryAt: world.now() + HOUR, error: null });
    expect(world.issues()).toHaveLength(2);
  });

  test('a missing permission is reported by name, after one attempt', async () => {
    world.github.settings.permissions.issues = 'read';
    for (const spec of [SPEC, OTHER_SPEC]) await world.flake(spec);
    await world.sync();
    expect(await trackerStatus(world.context.db)).toMatchObject([{ error: expect.stringContaining('issues=write') }]);
    expect(world.github.writes()).toHaveLength(1);

    world.github.settings.permissions.issues = 'write';
    await world.settle();
    expect(await trackerStatus(world.context.db)).toEqual([{ repo: REPO, syncedAt: world.now(), error: null }]);
    expect(world.issues()).toHaveLength(2);
  });

  test('a flake whose issue is refused gives its place to the next', async () => {
    world.configure({ max_open: 1 });
    await world.flake(SPEC, 4);
    await world.flake(OTHER_SPEC);
    failOnce(isCreate, { status: 422 });
    expect(await world.sync()).toMatchObject({ writes: 1, error: expect.stringContaining('422') });
    expect(world.issues()).toMatchObject([{ title: expect.stringContaining(OTHER_SPEC) }]);
  });

  test('file mode without credentials says what to set', async () => {
    world.signIn({ GITHUB_API_URL: world.github.url });
    expect((await world.sync()).error).toContain('GITHUB_TOKEN');
  });
});
