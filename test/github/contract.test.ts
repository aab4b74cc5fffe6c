import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { defaultSettings, type ForgeSettings, memoryForge } from '../../src/demo/memory-forge.js';
import { type MemoryRepos, memoryRepos } from '../../src/demo/memory-repos.js';
import { githubForge } from '../../src/github/forge.js';
import { HOUR } from '../../src/model/time.js';
import { type CodeHost, type Forge, type Tracker, TrackerError } from '../../src/model/tracker.js';
import { startFakeGitHub } from '../support/fake-github.js';

const REPO = 'example-org/widget';
const at = (number: number) => ({ repo: REPO, number });
const TEXT = { title: 'Flaky', body: 'It flakes.', labels: ['kind/flake'] };

type Subject = { forge: Forge; people: MemoryRepos; settings: ForgeSettings; close?: () => Promise<void> };
let time: number;

async function inMemory(): Promise<Subject> {
  const [people, settings] = [memoryRepos(() => time), defaultSettings()];
  return { forge: memoryForge(people, settings), people, settings };
}

async function overHttp(): Promise<Subject> {
  const github = await startFakeGitHub({ now: () => time });
  return { forge: githubForge(github.env), people: github, settings: github.settings, close: github.close };
}

describe.each([
  ['in memory', inMemory],
  ['on GitHub', overHttp],
])('a tracker and a code host %s', (_, start) => {
  let subject: Subject;
  let people: MemoryRepos;
  let tracker: Tracker;
  let code: CodeHost;
  beforeEach(async () => {
    time = Date.UTC(2026, 4, 4);
    subject = await start();
    people = subject.people;
    tracker = subject.forge.tracker(REPO);
    code = subject.forge.codeHost(REPO);
  });
  afterEach(() => subject.close?.());

  test('an issue is created under our account, edited, closed and reopened', async () => {
    const created = await tracker.create(TEXT);
    expect(created).toEqual({
      ...{ ...at(1), ...TEXT, author: await tracker.login(), state: 'open', stateReason: null, closedBy: null },
      ...{ locked: false, assignees: [], comments: 0, isPull: false, createdAt: time, updatedAt: time, closedAt: null },
    });
    time += HOUR;
    const closed = await tracker.edit(at(1), { body: 'Gone.', state: 'closed', stateReason: 'not_planned' });
    expect(closed).toMatchObject({ title: 'Flaky', body: 'Gone.', stateReason: 'not_planned', closedAt: time });
    expect(await tracker.read(at(1))).toEqual(closed);
    expect(await tracker.edit(at(1), { state: 'open', labels: [] })).toMatchObject({ closedAt: null, labels: [] });
  });

  test('the listing pages through issues and PRs by number, and leaves out what has not changed', async () => {
    subject.settings.pageSize = 2;
    for (const fields of [{}, { pull: { base: 'main' } }, {}]) people.openIssue(REPO, fields);
    const first = await tracker.list(null);
    expect(first.issues).toMatchObject([{ isPull: false }, { isPull: true }]);
    expect(await tracker.list(null, first.next as string)).toMatchObject({ issues: [{ number: 3 }], next: null });
    time += HOUR;
    people.editIssue(REPO, 3, { assignees: ['maintainer'] });
    expect((await tracker.list(time)).issues).toMatchObject([{ number: 3, assignees: ['maintainer'] }]);
  });

  test('a reading tells deleted from hidden, and follows a transfer', async () => {
    for (const _ of [1, 2]) people.openIssue(REPO, {});
    people.deleteIssue(REPO, 1);
    people.transferIssue(REPO, 2, 'example-org/other');
    expect([await tracker.read(at(1)), await tracker.read(at(3))]).toEqual(['deleted', 'hidden']);
    expect(await tracker.read(at(2))).toMatchObject({ repo: 'example-org/other', number: 1 });
  });

  test('comments are kept in order and edited in place, and a locked issue refuses them', async () => {
    people.openIssue(REPO, {});
    people.comment(REPO, 1, 'Looking.');
    const { id } = await tracker.comment(at(1), 'Twice.');
    await tracker.editComment(at(1), id, 'Three times.');
    expect(await tracker.comments(at(1))).toMatchObject([
      { author: 'maintainer', byCollaborator: true },
      { id, body: 'Three times.', byCollaborator: false },
    ]);
    expect(await tracker.editComment(at(1), id + 1, 'Lost.')).toBeNull();
    people.editIssue(REPO, 1, { locked: true });
    await expect(tracker.comment(at(1), 'Again.')).rejects.toSatisfy(
      (error) => error instanceof TrackerError && error.trouble === 'refused',
    );
  });

  test('it tells what closed an issue', async () => {
    for (const _ of [1, 2]) people.openIssue(REPO, {});
    people.closeIssue(REPO, 1, { commit: 'abc', pull: 7 });
    people.closeIssue(REPO, 2, { reason: 'duplicate', duplicateOf: 1 });
    expect(await tracker.closer(at(1))).toEqual({ commit: { commit: 'abc', pull: 7, repo: REPO }, duplicateUrl: null });
    expect(await tracker.closer(at(2))).toEqual({ commit: null, duplicateUrl: `https://github.com/${REPO}/issues/1` });
  });

  test("without push access labels are dropped and people's closings stand; a hidden repo takes nothing", async () => {
    subject.settings.push = false;
    expect(await tracker.describe()).toEqual({ canSetLabels: false, isPrivate: false });
    expect(await tracker.create(TEXT)).toMatchObject({ labels: [] });
    people.closeIssue(REPO, 1);
    await expect(tracker.edit(at(1), { state: 'open' })).rejects.toMatchObject({ trouble: 'refused' });
    subject.settings.hiddenRepos.push(REPO);
    await expect(tracker.create(TEXT)).rejects.toMatchObject({ trouble: 'permission' });
  });

  test('it reads a file, and the commits of a range', async () => {
    people.files.set('test/OWNERS', `approvers: [zoë]\n${'#'.repeat(200)}`);
    people.addCommits('a', 'b', 'c');
    expect([await code.readFile('test/OWNERS'), await code.readFile('OWNERS')]).toEqual([
      people.files.get('test/OWNERS'),
      null,
    ]);
    const latest = ['c', 'b'].map((id) => ({ id, title: `Commit ${id}` }));
    expect([await code.commitsBetween('a', 'c'), await code.commitsBetween('z', 'c')]).toEqual([
      { total: 2, latest },
      null,
    ]);
  });

  test('it knows ancestry, and the open and merged PRs of a branch', async () => {
    people.addCommits('a', 'b', 'c');
    expect([await code.contains('c', 'b'), await code.contains('b', 'b'), await code.contains('a', 'b')]).toEqual([
      true,
      true,
      false,
    ]);
    await expect(code.contains('z', 'b')).rejects.toMatchObject({ trouble: 'refused' });
    people.openIssue(REPO, { title: 'Merged', state: 'closed', pull: { base: 'release', mergedAs: 'c' } });
    people.openIssue(REPO, { title: 'Dropped', state: 'closed', pull: { base: 'release' } });
    people.openIssue(REPO, { title: 'Other', pull: { base: 'main', head: 'b' } });
    expect(await code.branchPulls('release', 0)).toEqual([{ text: expect.stringContaining('Merged'), mergedAs: 'c' }]);
    expect(await code.readPull(1)).toMatchObject({ isClosed: true, merge: { commit: 'c', branch: 'release' } });
    expect([await code.readPull(3), await code.readPull(4)]).toEqual([
      { title: 'Other', body: '', isClosed: false, head: 'b', merge: null },
      null,
    ]);
    expect(await code.defaultBranch()).toBe('main');
  });
});
