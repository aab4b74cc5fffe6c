import { describe, expect, test } from 'vitest';
import { DAY, HOUR } from '../../../src/model/time.js';
import { flakes } from '../../../src/store/schema/flakes.js';
import { failures } from '../../../src/store/schema/runs.js';
import { REPO } from '../../support/context.js';
import { emptyDatabase } from '../../support/database.js';
import { OTHER_SPEC, SPEC, useWorld } from './world.js';

const world = useWorld();
const loseDatabase = () => emptyDatabase(world.context.db);

describe('after the database is lost', () => {
  test.each([2, 45, 400])('a flake closed as not planned %i days ago stays silent', async (days) => {
    await world.file();
    world.github.closeIssue(REPO, 1, { reason: 'not_planned' });
    world.advance(days * DAY);
    await loseDatabase();
    await world.sync();
    await world.flake(SPEC, 3);
    expect((await world.plan()).actions).toEqual([]);
    expect(await world.sync()).toEqual({ writes: 0, retryAt: null, error: null });
  });

  test('an issue that a person reopened is not closed again', async () => {
    const start = world.now();
    async function replay(between = async () => {}) {
      await world.pass(SPEC, 4);
      await world.fail(SPEC, 4);
      await between();
      await world.pass(SPEC, 4);
    }
    await replay(async () => void (await world.sync()));
    await world.sync();
    world.github.reopenIssue(REPO, 1);
    await loseDatabase();
    world.advance(start - world.now());
    await replay();
    world.advance(10 * DAY);
    await world.sync();
    expect((await world.plan()).notFiled).toMatchObject([{ reason: expect.stringContaining('someone reopened it') }]);
    expect(world.states()).toEqual(['open']);
  });

  test('our issue is found by its text if its flake comes back under another id', async () => {
    await world.file();
    const { body } = world.issues()[0];
    world.github.editIssue(REPO, 1, { body: body.replace(world.flakeOf(1), '0123456789ab') });
    await loseDatabase();
    await world.flake();
    await world.flake(OTHER_SPEC);
    await world.sync();
    expect(world.issues()).toMatchObject([{ comments: [] }, { title: expect.stringContaining(OTHER_SPEC) }]);
    expect(await world.links()).toMatchObject([{ ours: true }, { ours: true }]);
  });

  test("a former account's issue is ours once the configuration names it", async () => {
    await world.file();
    const id = world.flakeOf(1);
    world.github.closeIssue(REPO, 1, { reason: 'not_planned' });
    world.github.settings.login = 'new-bot';
    world.advance(45 * DAY);
    await loseDatabase();
    await world.sync();
    world.configure({ former_accounts: ['Flakehound-Bot'] });
    await world.flake();
    expect((await world.sync()).writes).toBe(0);
    expect(await world.linkOf(id)).toMatchObject({ number: 1, ours: true });
  });
});

describe('a change of the configuration', () => {
  const withRules = (rules: object[], issues = {}) => world.configure(issues, { rules });
  const stored = async () => [
    await world.context.db.select().from(flakes),
    await world.context.db.select().from(failures),
  ];

  test('shows in the plan at once, which stores none of it', async () => {
    await world.flake();
    await world.judge();
    const before = await stored();
    withRules([{ name: 'Widget queue', ignore: true }]);
    expect((await world.plan()).actions).toEqual([]);
    world.github.openIssue(REPO, { title: 'The queue is racy' });
    withRules([{ name: 'Widget queue', issue: 1 }]);
    expect((await world.plan()).actions).toMatchObject([{ action: 'adopt', issue: 1 }]);
    expect(await stored()).toEqual(before);
    expect(await world.links()).toEqual([]);
  });

  test.each([
    ['apart', 'ignore', 'none'],
    ['none', 'apart', 'ignore', 'none'],
    ['none', 'ignore', 'apart'],
    ['apart', 'ignore', 'apart', 'none'],
  ])('of a rule through %s, %s, %s files no twin', async (...actions) => {
    for (const action of actions) {
      withRules(action === 'none' ? [] : [{ name: 'Widget queue', [action]: true }]);
      await world.flake();
      expect((await world.sync()).error).toBeNull();
    }
    expect(world.issues()).toMatchObject([{ state: 'open', comments: [] }]);
    expect(await world.links()).toMatchObject([{ number: 1, ours: true }]);
  });

  test("that ignores a flake frees its issue's place under max_open", async () => {
    await world.file();
    withRules([{ name: 'Widget queue', ignore: true }], { max_open: 1 });
    await world.flake(OTHER_SPEC);
    await world.sync();
    expect(world.states()).toEqual(['open', 'open']);
  });

  test("of the labels replaces ours and keeps people's", async () => {
    await world.file();
    world.github.editIssue(REPO, 1, { labels: ['kind/flake', 'area/queue'] });
    world.configure({ labels: ['flaky'] });
    expect((await world.sync()).writes).toBe(1);
    expect(world.issues()).toMatchObject([{ labels: ['area/queue', 'flaky'], comments: [] }]);
    expect((await world.sync()).writes).toBe(0);
  });

  test('of the labels is asked of Prow by an account that may not set them', async () => {
    world.github.settings.push = false;
    await world.file();
    world.configure({ labels: ['flaky'] });
    await world.sync();
    expect(world.comments(1)).toEqual([expect.stringContaining('\n/label flaky\n/remove-kind flake')]);
    expect((await world.sync()).writes).toBe(0);
  });

  test('from a scratch repository leaves its duplicates and issues behind', async () => {
    const scratch = 'example-org/scratch';
    world.configure({ repo: scratch });
    await world.file();
    await world.flake(OTHER_SPEC);
    await world.sync();
    world.github.closeIssue(scratch, 2, { reason: 'duplicate', duplicateOf: 1 });
    await world.sync();
    expect(await world.flakeIds()).toHaveLength(1);

    world.configure();
    expect((await world.plan()).actions).toMatchObject([{ action: 'open' }, { action: 'open' }]);
    await world.sync();
    world.advance(HOUR);
    for (const number of [1, 2]) world.github.closeIssue(REPO, number);
    await world.sync();
    expect(await world.links()).toMatchObject(Array(2).fill({ repo: REPO, state: 'closed' }));
  });
});

test('a second plan lists only what has changed, also before any sync', async () => {
  await world.serve();
  world.github.settings.pageSize = 1;
  for (let each = 0; each < 5; each++) {
    world.github.openIssue(REPO, {});
    world.advance(HOUR);
  }
  await world.flake();
  await world.plan();
  world.github.requests.length = 0;
  await world.plan();
  expect(world.github.requests.filter(({ path }) => path.endsWith('/issues'))).toHaveLength(1);
});
