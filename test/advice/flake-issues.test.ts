import { expect, test } from 'vitest';
import { flakeIssuesAmong } from '../../src/advice/flake-issues.js';

const SPEC = 'Helm umbrella chart should install every subchart';
const LIST = '- [x] #1\r\n- [ ] https://github.com/a/b/issues/2\r\n- [ ] #3 since May';
const RUN = 'https://prow.example.test/view/gs/logs/logs/periodic-e2e/123';

test.each([
  ['☂️ Get rid of the flakes', '', [], false],
  ['CI (umbrella issue): flaky tests', `- ${SPEC} ${RUN}`, [], false],
  ['Tracking: flaky tests', '', [], false],
  ['Deflake the suites before the release', '', ['kind/umbrella'], false],
  ['Deflake the suites before the release', LIST, ['kind/flake'], false],
  ['A dashboard of flaky tests', '', ['kind/feature', 'kind/flake'], false],
  ['[Feature] Retry flaky specs', '', [], false],
  ['Detect flakes by stress', `**What would you like to be added**:\nAs when ${SPEC} failed.`, [], false],
  [`Flaky: ${SPEC}`, LIST, ['kind/feature'], true],
  ['The install flakes', `${RUN}\nEarlier:\n${LIST}`, [], true],
  ['[Feature:Helm] install flakes', '', ['area/feature-gates'], true],
  ['Job tracking with finalizers is flaky', '', [], true],
])('%s, %j, %j', (title, body, labels, isAudited) => {
  const among = (linked: number[]) =>
    flakeIssuesAmong([{ number: 9, title, body, labels }], [{ id: 1, name: SPEC }], new Set(linked), {
      labels: [],
      broken_labels: [],
    });
  expect([among([]).length > 0, among([9]).length > 0]).toEqual([isAudited, true]);
});
