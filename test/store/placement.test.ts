import { eq, sql } from 'drizzle-orm';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { groupFailures } from '../../src/group/group.js';
import { queryRows } from '../../src/store/db.js';
import { mergeAsDuplicate, survivorOf, undoDuplicate } from '../../src/store/flakes/merges.js';
import { matchFailures, placeFailures } from '../../src/store/flakes/placement.js';
import { regroupStep } from '../../src/store/flakes/regroup.js';
import { ensureRepo, withRepoLock } from '../../src/store/repos.js';
import { flakes } from '../../src/store/schema/flakes.js';
import { flakeIssues } from '../../src/store/schema/issues.js';
import { failures, runs } from '../../src/store/schema/runs.js';
import { regroup, regroupIfStale } from '../../src/tasks/regroup.js';
import { anyFailures } from '../group/arbitraries.js';
import { expected, failure, notSuccess, REFUSED, shapeOf } from '../group/messages.js';
import { REPO, testConfig, testContext, useDatabase } from '../support/context.js';
import { seedRuns } from '../support/seed.js';

const database = useDatabase();

const [CART, SEARCH, LOGIN] = ['Cart should total', 'Search should rank', 'Login should refresh'];
const count = (wanted: number) => expected('<int>: 0', 'to equal', `<int>: ${wanted}`);
const JAMMED = notSuccess('the till is jammed');

const contextWith = (rules = []) => testContext({ db: database.db, config: testConfig({ rules }) });
/** One run for each failure. */
const ingest = (failed: [string, string][], rules = []) =>
  seedRuns(
    contextWith(rules),
    failed.map(([name, message]) => ({ failed: [{ name, message }] })),
  );
const locked = async (work) => withRepoLock(database.db, await ensureRepo(database.db, REPO), work);

async function storedFlakes() {
  const rows = await database.db.select({ id: failures.flakeId }).from(failures).orderBy(failures.runId, failures.id);
  return rows.map(({ id }) => id);
}

async function giveIssue(flakeId: string) {
  await database.db.execute(sql`insert into trackers (name) values (${REPO}) on conflict do nothing`);
  await database.db.insert(flakeIssues).values({ flakeId, tracker: REPO, number: 1, origin: 'matched', linkedAt: 0 });
}

async function dirtyFlakes() {
  const rows = await queryRows<{ id: string }>(database.db, sql`select id from flakes where dirty > 0 order by id`);
  return rows.map(({ id }) => id);
}

const clearDirty = () => database.db.update(flakes).set({ dirty: 0 });

describe('placing', () => {
  test('failures that arrive one by one, in any order, are grouped as the group command groups them', async () => {
    let repos = 0;
    const property = fc.asyncProperty(anyFailures, async (all) => {
      const repoId = await ensureRepo(database.db, `example-org/repo-${repos++}`);
      const [run] = await database.db
        .insert(runs)
        .values({ job: 'e2e', build: `${repoId}`, bucket: '', path: '', discoveredAt: 0, startedAt: 0 })
        .returning();
      const given = await withRepoLock(database.db, repoId, async (tx) => {
        const ids = [];
        for (const each of all) {
          const [placed] = await placeFailures(
            tx,
            { repoId, job: 'e2e', pulls: [], branch: null, base: null, rules: [] },
            [each],
          );
          await tx
            .insert(failures)
            .values({ ...placed, runId: run.id, repoId, status: 'failed', startedAt: 0, message: '' });
          ids.push(placed.flakeId);
        }
        return ids;
      });
      const stored = (await storedFlakes()).slice(-all.length);
      expect(shapeOf(stored)).toBe(shapeOf(groupFailures(all).map((grouped) => grouped.group)));
      for (const id of new Set(given)) expect(stored).toContain(await survivorOf(database.db, id));
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });

  test('flakes that a third test shows to be one are merged into the one that has an issue', async () => {
    await ingest([
      [CART, JAMMED],
      [SEARCH, JAMMED],
    ]);
    const before = await storedFlakes();
    const [other, filed] = before.toSorted();
    await giveIssue(filed);
    await clearDirty();
    await ingest([[LOGIN, JAMMED]]);
    expect(await storedFlakes()).toEqual([filed, filed, filed]);
    expect(await survivorOf(database.db, other)).toBe(filed);
    expect(await dirtyFlakes()).toEqual([other, filed]);
  });

  test('a run of 1,000 new flakes takes no more queries than a run of one', async () => {
    const repoId = await ensureRepo(database.db, REPO);
    const queriesFor = (all) =>
      locked(async (tx) => {
        const execute = vi.spyOn(tx, 'execute');
        const placed = await placeFailures(
          tx,
          { repoId, job: 'unit', pulls: [], branch: null, base: null, rules: [] },
          all,
        );
        expect(new Set(placed.map(({ flakeId }) => flakeId)).size).toBe(all.length);
        return execute.mock.calls.length;
      });
    const thousand = Array.from({ length: 1000 }, (_, index) =>
      failure('TestSync', count(1), { suite: `pkg/p${index}` }),
    );
    const one = await queriesFor([failure(CART, count(1))]);
    expect(await queriesFor(thousand)).toBe(one);
    expect(await queriesFor(thousand)).toBe(2);
  });

  test('a flake whose runs were pruned gets its id back, also after a regroup', async () => {
    await ingest([[CART, count(1)]]);
    const before = await storedFlakes();
    await database.db.delete(runs);
    await regroup(contextWith(), testConfig().repos[0]);
    await ingest([[CART, 'Expected\n    <int>: 5']]);
    expect(await storedFlakes()).toEqual(before);
  });

  test('a flake that a re-ingest empties leads to the one that has its failure now', async () => {
    const run = (message: string) => ({ build: '1', startedAt: Date.now() - 1e7, failed: [{ name: CART, message }] });
    await seedRuns(contextWith(), [run(count(1))]);
    const [old] = await storedFlakes();
    await seedRuns(contextWith(), [run(JAMMED)]);
    const [current] = await storedFlakes();
    expect(current).not.toBe(old);
    expect(await survivorOf(database.db, old)).toBe(current);
    await seedRuns(contextWith(), [run(count(1))]);
    expect(await storedFlakes()).toEqual([current]);
  });

  test('matching finds the flake that a failure would join, and stores nothing', async () => {
    await ingest([
      [CART, count(1)],
      [SEARCH, REFUSED],
    ]);
    const [own, outage] = await storedFlakes();
    const pasted = [failure(CART, 'Expected\n    <int>: 7'), failure(LOGIN, REFUSED), failure(CART, count(2))];
    const match = async (each) =>
      (await matchFailures(database.db, await ensureRepo(database.db, REPO), [each], []))[0];
    expect(await Promise.all(pasted.map(match))).toEqual([own, outage, null]);
    expect(await database.db.$count(flakes)).toBe(2);
  });
});

describe('duplicates', () => {
  async function threeFlakes() {
    await ingest([CART, SEARCH, LOGIN].map((name) => [name, count(1)]));
    return storedFlakes();
  }

  test('undoing a merge gives back the failures, also those that came meanwhile', async () => {
    const [a, b, c] = await threeFlakes();
    await locked((tx) => mergeAsDuplicate(tx, a, b));
    await ingest([[CART, 'Expected\n    <int>: 7']]);
    expect(await storedFlakes()).toEqual([b, b, c, b]);
    await clearDirty();
    await locked((tx) => undoDuplicate(tx, a));
    expect(await storedFlakes()).toEqual([a, b, c, a]);
    expect(await dirtyFlakes()).toEqual([a, b].sort());
  });

  test('a chain of merges is undone one link at a time', async () => {
    const [a, b, c] = await threeFlakes();
    await locked((tx) => mergeAsDuplicate(tx, a, b));
    await locked((tx) => mergeAsDuplicate(tx, b, c));
    expect(await survivorOf(database.db, a)).toBe(c);
    await locked((tx) => undoDuplicate(tx, b));
    expect(await storedFlakes()).toEqual([b, b, c]);
    expect(await survivorOf(database.db, a)).toBe(b);
  });

  test('two flakes marked as duplicates of each other stay one', async () => {
    const [a, b, c] = await threeFlakes();
    await locked((tx) => mergeAsDuplicate(tx, a, b));
    await locked((tx) => mergeAsDuplicate(tx, b, a));
    await locked((tx) => undoDuplicate(tx, b));
    expect(await storedFlakes()).toEqual([b, b, c]);
    expect(await survivorOf(database.db, 'unknown')).toBeNull();
  });

  test('when grouping comes to agree with a merge, the original survives and the merge is final', async () => {
    await ingest([
      [CART, JAMMED],
      [SEARCH, JAMMED],
    ]);
    const [a, b] = await storedFlakes();
    await locked((tx) => mergeAsDuplicate(tx, a, b));
    await ingest([[LOGIN, JAMMED]]);
    await locked((tx) => undoDuplicate(tx, a));
    expect(await storedFlakes()).toEqual([b, b, b]);
    expect(await survivorOf(database.db, a)).toBe(b);
  });
});

describe('regrouping', () => {
  const regroupWith = (rules = []) => regroupIfStale(contextWith(rules), testConfig({ rules }).repos[0]);

  test('changes nothing while the version and the rules are the same', async () => {
    expect(await regroupWith()).toBe(false);
    const outage = Array.from({ length: 12 }, (_, index) => ({ name: `Spec ${index} works`, message: count(1) }));
    await seedRuns(contextWith(), [
      { failed: outage },
      { failed: [CART] },
      { result: 'failure', log: 'ERROR: no nodes\n' },
    ]);
    const before = await storedFlakes();
    await clearDirty();
    expect(await regroupWith()).toBe(false);
    expect(await regroup(contextWith(), testConfig().repos[0])).toEqual({ failures: 14, flakes: 14, changed: 0 });
    expect(await storedFlakes()).toEqual(before);
    expect(await dirtyFlakes()).toEqual([]);
  });

  test('takes a missing image out of the outage that version 2 put it in, and touches no other flake', async () => {
    const pull = (reason: string) => notSuccess(`failed to pull image "example.org/node:v9": ${reason}`);
    const busy = pull('429 Too Many Requests');
    await ingest([CART, SEARCH, LOGIN].map((name) => [name, busy]));
    await ingest([[CART, JAMMED]]);
    const [outage, , , other] = await storedFlakes();
    await giveIssue(outage);
    await database.db.execute(sql`
      update failures set message = ${pull('404 Not Found')} where id = (select min(id) from failures)`);
    await database.db.execute(sql`update groupings set method = '2' || substr(method, 2)`);
    await clearDirty();
    expect(await regroupWith()).toBe(true);
    const [missing, ...kept] = await storedFlakes();
    expect(kept).toEqual([outage, outage, other]);
    expect(kept).not.toContain(missing);
    expect(await dirtyFlakes()).toEqual([outage, missing].sort());
  });

  test('goes on where it was cut off, changes no flake before its last step, and takes in what came meanwhile', async () => {
    await ingest([CART, SEARCH, LOGIN, CART, SEARCH].map((name) => [name, count(1)]));
    const before = await storedFlakes();
    const ignoring = [{ name: '^Search', ignore: true }];
    const { rules } = testConfig({ rules: ignoring }).repos[0];
    const repo = { id: await ensureRepo(database.db, REPO), name: REPO };
    const step = () => locked((tx) => regroupStep(tx, repo, rules, async () => [], 2));
    expect([await step(), await step()]).toEqual([null, null]);
    expect(await storedFlakes()).toEqual(before);
    await ingest([[LOGIN, count(1)]], ignoring);
    expect([await step(), await step()]).toMatchObject([null, { failures: 6 }]);
    expect(await storedFlakes()).toEqual([before[0], null, before[2], before[0], null, before[2]]);
    expect(await regroupWith(ignoring)).toBe(false);
  });

  test("a new version keeps each flake's id, and its merges, though every fingerprint changes", async () => {
    await ingest([CART, SEARCH, LOGIN].map((name) => [name, count(1)]));
    const [a, b, c] = await storedFlakes();
    await locked((tx) => mergeAsDuplicate(tx, a, b));
    await database.db.execute(sql`update fingerprints set hash = 'old' || hash, test_key = 'old', content = '{}'`);
    await database.db.execute(sql`update failures set fingerprint = 'old' || fingerprint`);
    await database.db.execute(sql`update groupings set method = '0'`);
    expect(await regroupWith()).toBe(true);
    expect(await regroupWith()).toBe(false);
    expect(await storedFlakes()).toEqual([b, b, c]);
    await locked((tx) => undoDuplicate(tx, a));
    await ingest([[LOGIN, count(1)]]);
    expect(await storedFlakes()).toEqual([a, b, c, c]);
  });

  test("a fingerprint that a new version leaves as it was still meets its test's other variants", async () => {
    await ingest([['testLimits[0]', count(1)]]);
    await database.db.execute(sql`update fingerprints set test_key = 'old'`);
    await database.db.execute(sql`update groupings set method = '0'`);
    await regroupWith();
    const variant = { ...failure('testLimits[1]', count(1)), location: 'moved_test.go:7' };
    const repoId = await ensureRepo(database.db, REPO);
    expect(await matchFailures(database.db, repoId, [variant], [])).toEqual(await storedFlakes());
  });

  test('a flake that splits goes on as its larger part', async () => {
    await ingest([
      [CART, REFUSED],
      [SEARCH, REFUSED],
      [SEARCH, REFUSED],
    ]);
    const [id] = await storedFlakes();
    await regroupWith([{ name: 'Search', apart: true }]);
    const after = await storedFlakes();
    expect(after.slice(1)).toEqual([id, id]);
    expect(after[0]).not.toBe(id);
  });

  test.each([
    [{ name: 'Cart', ignore: true }, '-ab'],
    [{ name: 'Cart|Search', issue: 12 }, 'aab'],
    [{ job: 'periodic', apart: true }, 'abc'],
  ])('taking back the rule %j restores every id', async (rule, want) => {
    await ingest([CART, SEARCH, LOGIN].map((name) => [name, count(1)]));
    const before = await storedFlakes();
    const ruleIssues = () => database.db.$count(flakes, eq(flakes.ruleIssue, 12));
    await regroupWith([rule]);
    expect(shapeOf(await storedFlakes())).toBe(want);
    expect(before).toEqual(expect.arrayContaining((await storedFlakes()).filter(Boolean)));
    expect(await ruleIssues()).toBe('issue' in rule ? 1 : 0);
    await regroupWith();
    expect(await storedFlakes()).toEqual(before);
    expect(await ruleIssues()).toBe(0);
  });

  test('is due when runs were placed under a rule that has since been taken back', async () => {
    await ingest([[CART, count(1)]]);
    await ingest([[CART, count(1)]], [{ name: 'Cart', ignore: true }]);
    expect(await regroupWith()).toBe(true);
    expect(shapeOf(await storedFlakes())).toBe('aa');
  });
});
