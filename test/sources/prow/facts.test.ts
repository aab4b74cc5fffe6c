import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inspectRun } from '../../../src/sources/prow/inspect-run.js';
import { ownerOf } from '../../../src/sources/prow/site.js';
import { parseRunUrl } from '../../../src/sources/prow/urls.js';
import { REPO, testConfig } from '../../support/context.js';
import { memoryBucket } from '../../support/memory-bucket.js';
import { commit, prowRun, type RunDescription } from '../../support/prow-runs.js';

async function factsOf(description: RunDescription) {
  const run = prowRun(description);
  const bucket = memoryBucket();
  bucket.put(run.objects);
  const inspected = await inspectRun(bucket, parseRunUrl(run.url));
  if (!inspected) throw new Error('no run');
  return { ...inspected.facts, warnings: inspected.warnings };
}

const json = JSON.stringify;
const base = commit('base');
const pull = (number: number) => ({ number, sha: commit(`head of ${number}`) });
const widget = { org: 'example-org', repo: 'widget', base_ref: 'main' };
const tooling = { org: 'example-org', repo: 'tooling', base_ref: 'main' };
const periodicWith = (...extra_refs: object[]) => json({ spec: { type: 'periodic', extra_refs }, status: {} });

test.each<[RunDescription, object]>([
  [{ pr: 7 }, { type: 'presubmit', pulls: [pull(7)] }],
  [{ batch: [8, 7] }, { type: 'batch', pulls: [pull(8), pull(7)] }],
  [{ type: 'postsubmit' }, { type: 'postsubmit', pulls: [] }],
  [{}, { type: 'periodic', pulls: [] }],
])('the code of %j is the same with and without prowjob.json', async (description, expected) => {
  const whole = { ...expected, result: 'success', checkouts: [{ repo: REPO, branch: 'main', base }] };
  expect(await factsOf(description)).toMatchObject(whole);
  expect(await factsOf({ ...description, files: { 'prowjob.json': null } })).toMatchObject(whole);
});

test.each([
  ['pending', null, null],
  ['pending', 'FAILURE', 'failure'],
  ['failure', null, 'failure'],
  ['error', 'FAILURE', 'error'],
  ['aborted', null, 'aborted'],
  ['aborted', 'SUCCESS', 'aborted'],
  ['pending', 'ABORTED', 'aborted'],
  ['pending', 'error', 'error'],
])('Prow says %s and finished.json says %s: %s', async (state, result, expected) => {
  const files = { 'prowjob.json': json({ status: { state } }), 'finished.json': result && json({ result }) };
  expect((await factsOf({ files })).result).toBe(expected);
});

test('a failed clone is a conflict only if git says so', async () => {
  expect((await factsOf({ pr: 7, result: 'conflict' })).result).toBe('conflict');
  const files = { 'clone-records.json': json([{ failed: true, commands: [{ output: 'fatal: early EOF' }] }]) };
  expect((await factsOf({ pr: 7, result: 'conflict', files })).result).toBe('failure');
});

test("a periodic's commit comes from its clone record when started.json has only the branch", async () => {
  const started = json({ timestamp: 1, 'repo-commit': 'main' });
  const records = json([{ refs: { org: '', repo: '' } }, { refs: widget, final_sha: commit('cloned') }]);
  expect((await factsOf({ files: { 'started.json': started } })).checkouts[0].base).toBeNull();
  const facts = await factsOf({ files: { 'started.json': started, 'clone-records.json': records } });
  expect(facts.checkouts[0].base).toBe(commit('cloned'));
});

test('with only finished.json, the folder tells the repo and the PR, and the revision its head', async () => {
  const facts = await factsOf({ pr: 7, job: 'unlisted', files: { 'prowjob.json': null, 'started.json': null } });
  expect(facts).toMatchObject({ type: 'presubmit', pulls: [pull(7)] });
  expect(ownerOf(testConfig(), facts)?.repo.repo).toBe(REPO);
});

test('two runs whose heads are unknown do not pass for runs of the same code', async () => {
  const files = { 'prowjob.json': null, 'started.json': null, 'finished.json': json({ passed: true }) };
  const [first, second] = [await factsOf({ pr: 7, files }), await factsOf({ pr: 7, files })];
  expect(first.pulls[0].sha).not.toBe(second.pulls[0].sha);
});

test.each<[string, RunDescription, string | undefined]>([
  ['another spelling of its name', { pr: 7, repo: 'Example-Org/Widget' }, REPO],
  ['a job that no glob lists', { pr: 7, job: 'lint' }, REPO],
  ["another repo's job that a glob matches", { pr: 7, repo: 'example-org/widget-docs' }, undefined],
  [
    'an auxiliary ref first',
    { job: 'x', files: { 'prowjob.json': periodicWith({ ...tooling, auxiliary: true }, widget) } },
    REPO,
  ],
  ['tooling first, in a listed job', { files: { 'prowjob.json': periodicWith(tooling, widget) } }, REPO],
  [
    "another repo's job that checks ours out",
    { job: 'x', files: { 'prowjob.json': periodicWith(tooling, widget) } },
    undefined,
  ],
  ['no refs, in a listed job', { files: { 'prowjob.json': periodicWith(), 'started.json': '{}' } }, REPO],
])('the owner of a run with %s', async (_, description, expected) => {
  expect(ownerOf(testConfig(), await factsOf(description))?.repo.repo).toBe(expected);
});

test('a malformed file costs a warning if another tells the same, and a BOM costs nothing', async () => {
  const files = { 'prowjob.json': '{"spec":', 'finished.json': `\ufeff${json({ result: 'SUCCESS' })}` };
  const warnings = ['prowjob.json is malformed'];
  expect(await factsOf({ pr: 7, files })).toMatchObject({ result: 'success', pulls: [pull(7)], warnings });
});

test('whatever the fields hold, the facts can be stored', async () => {
  const value = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constantFrom('a\0', '\ud800', 1e300, -1, 'x'.repeat(400)));
  const property = fc.asyncProperty(value, value, async (a, b) => {
    const refs = { ...widget, base_ref: a, base_sha: b, pulls: [{ number: a, sha: b }] };
    const files = {
      'prowjob.json': json({ spec: { type: a, refs, rerun_command: b }, status: { state: 'failure', startTime: a } }),
      'started.json': json({ timestamp: b, repos: { [REPO]: a }, 'repo-commit': a }),
      'finished.json': json({ timestamp: a, passed: b, revision: a }),
    };
    const facts = await factsOf({ pr: 7, files });
    expect(json(facts)).not.toMatch(/(?<!\\)\\u(?:0000|d800)|x{300}/);
    expect(new Date(facts.finishedAt ?? facts.startedAt ?? Number.NaN).getUTCFullYear()).toBeLessThan(2201);
    expect(facts.pulls[0].number).toBeLessThan(2 ** 31);
  });
  await fc.assert(property, { seed: 1 });
});
