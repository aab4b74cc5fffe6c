import { expect, test } from 'vitest';
import { quarantinedSpecs } from '../../src/advice/skip-list.js';

const failure = (name: string, more = {}) => ({
  ...{ flakeId: 'f', name, suite: 'Harbour', message: 'no berth', location: null, framework: 'ginkgo' },
  ...{ job: 'pull', branch: 'main', witnesses: ['', ''], isLone: true, ...more },
});
const [DOCK, CRANE] = ['Dock berths', 'Crane lifts'];

function list(failures: object[], { flake = {}, asker = {}, rules = [], named = [] } = {}) {
  const labelled = { id: 'f', verdict: 'flaky', confinedTo: null, issue: { repo: 'A/b', number: 1 } };
  const flakes = new Map([['f', { ...labelled, quarantine: { by: 'label', ended: null }, ...flake }]]);
  const presubmit = { job: 'pull', branch: 'main', pull: 7, cites: [], tested: { pulls: true, merged: false } };
  const standings = { regressed: new Map(), cannotRun: new Set() };
  const specs = quarantinedSpecs({ flakes, failures, rules, named }, { ...presubmit, ...standings, ...asker });
  return specs.map(({ name, runsBecause }) => runsBecause ?? name);
}

const CONFINED = { flake: { confinedTo: { jobs: ['arm'] } } };
const BY_RULE = { flake: { quarantine: { by: 'rule', ended: null } }, rules: [{ name: /Dock/ }] };

test.each([
  ['every spec of a labelled flake', [failure(DOCK), failure(CRANE)], {}, [DOCK, CRANE]],
  ['only the one that a rule names', [failure(DOCK), failure(CRANE)], BY_RULE, [DOCK]],
  ['none that one author adds', [failure(DOCK), failure(CRANE, { witnesses: ['x', 'x'] })], {}, [DOCK]],
  ['no victim of an outage', [failure(DOCK, { isLone: false })], {}, []],
  ['no Go test', [failure('TestDock', { framework: 'go' })], {}, []],
  ['one that has failed only on merged code', [failure(DOCK, { job: 'nightly' })], {}, [DOCK]],
  ['not where it is known to pass', [failure(DOCK, { job: 'arm' })], CONFINED, ['elsewhere']],
  ['not on another branch', [failure(DOCK, { branch: 'old' })], {}, ['elsewhere']],
  ['not for a PR that cites its issue', [failure(DOCK)], { asker: { cites: ['a/b#1'] } }, ['cited']],
  ['but for one that cites another', [failure(DOCK)], { asker: { cites: ['a/b#12', 'c/d#1'] } }, [DOCK]],
])('the pattern skips %s', (_, failures, more, want) => {
  expect(list(failures, more)).toEqual(want);
});

test('the pattern stops before it is too long for a command line, and keeps the oldest specs', () => {
  const named = Array.from({ length: 200 }, (_, index) => ({ name: `${'x'.repeat(1000)} ${index}`, suite: null }));
  const found = list([], { named });
  expect([found[0], found.indexOf('too-many')]).toEqual([named[0].name, 97]);
});
