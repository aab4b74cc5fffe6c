import { beforeEach, expect, test } from 'vitest';
import { BOARD_MARKER } from '../../../src/issues/marker.js';
import { DAY, HOUR } from '../../../src/model/time.js';
import { syncIssues } from '../../../src/tasks/sync-issues.js';
import { audit } from '../../../src/views/audit.js';
import { REPO } from '../../support/context.js';
import { commit } from '../../support/prow-runs.js';
import { OTHER_SPEC, SPEC, THIRD_SPEC, useWorld } from './world.js';

const world = useWorld();
beforeEach(() => world.configure({ board: true }));

const boards = () => world.issues().filter(({ body, author }) => body.includes(BOARD_MARKER) && author !== 'reporter');
const listed = () => boards()[0].body.match(/^(?:###|-) .*/gm) ?? [];
const syncRoutinely = () =>
  syncIssues(world.context, world.context.config.repos[0], { isRoutine: true, wait: async () => {} });

test('it follows a flake through every stage, and mentions nobody', async () => {
  world.github.addCommits(...['old', 'fix', 'new'].map(commit));
  await world.flake(SPEC, 4, { base: 'old' });
  await world.sync();
  expect(listed()).toEqual(['### New', expect.stringMatching(/^- #1 `Widget queue.*: flaky\.$/)]);
  await syncRoutinely();

  world.github.editIssue(REPO, 1, { assignees: ['ada'], labels: ['flake/quarantined'] });
  await syncRoutinely();
  expect(listed()).toEqual(['### Assigned', expect.stringContaining('quarantined; assigned to `ada`')]);
  await syncRoutinely();

  const { number: pull } = world.github.openIssue(REPO, { body: 'Fixes #1', pull: { base: 'main' } });
  await syncRoutinely();
  expect(listed()).toEqual(['### Fix open', expect.stringContaining('fix open in [PR 3](https://redirect.')]);
  expect(boards()[0].body).not.toContain('@');

  world.advance(HOUR);
  world.github.mergePull(REPO, pull, commit('fix'));
  world.github.closeIssue(REPO, 1, { commit: commit('fix'), pull });
  await world.sync();
  expect(listed()).toEqual(['### Waiting for proof', expect.stringContaining('fix merged in [PR 3]')]);

  await world.runs(...Array.from({ length: 20 }, (_, pr) => ({ pr: 500 + pr, base: 'new', passed: [SPEC] })));
  await world.sync();
  expect(listed()).toEqual(['### Done this week', expect.stringContaining('which has held')]);
  expect((await world.sync()).writes).toBe(0);

  world.advance(8 * DAY);
  await world.sync();
  expect(listed()).toEqual([]);
});

test("it lists what a cap holds, and nothing that is refused or on one author's word", async () => {
  world.configure({ board: true, max_per_day: 1 });
  await world.file();
  world.github.closeIssue(REPO, 1, { reason: 'not_planned' });
  await world.flake(OTHER_SPEC);
  await world.flake(THIRD_SPEC, 3, { pr: 7 });
  await world.sync();
  expect(listed()).toEqual(['### New', expect.stringMatching(/^- `Gadget controller.*not filed yet/)]);
});

test("people's edits stay, and it is found again, but never adopted or audited", async () => {
  world.configure({ board: true, max_per_day: 0 });
  await world.flake();
  await world.sync();
  const body = `Ask in the channel.\r\n${boards()[0].body}\r\n- [ ] Flaky: ${OTHER_SPEC}`;
  world.github.editIssue(REPO, 1, { title: `[Flaky test] ${SPEC}`, labels: ['kind/flake'], body });
  await world.loseTrackerRecords();
  expect((await world.sync()).writes).toBe(0);

  await world.flake(OTHER_SPEC);
  expect((await world.sync()).writes).toBe(1);
  expect(world.issues()).toMatchObject([
    { comments: [], body: expect.stringMatching(/^Ask in.*2 live.*- \[ \] Flaky/s) },
  ]);
  expect((await audit(world.context, REPO)).issues).toEqual([]);
});

test("a stranger's marker makes no board, a deleted one is replaced, and a closed one is left", async () => {
  const theirs = structuredClone(world.github.openIssue(REPO, { body: BOARD_MARKER }));
  await world.sync();
  expect(world.issues()).toMatchObject([theirs, { title: 'Flake board' }]);

  world.github.deleteIssue(REPO, 2);
  await world.file();
  await world.settle();
  expect(boards()).toMatchObject([{ number: 4 }]);

  world.github.closeIssue(REPO, 4);
  await world.flake(OTHER_SPEC);
  await world.sync();
  expect(boards()).toMatchObject([{ state: 'closed', body: expect.not.stringContaining('Gadget') }]);
});

test('in draft mode only the plan shows it', async () => {
  world.configure({ board: true, mode: 'draft' });
  await world.flake();
  expect((await world.sync()).writes).toBe(0);
  expect((await world.plan()).board).toMatchObject({ action: 'open', body: expect.stringContaining(SPEC) });
  world.configure({ board: true });
  await world.sync();
  expect((await world.plan()).board).toBeNull();
});
