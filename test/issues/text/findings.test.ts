import { expect, test } from 'vitest';
import { namedRecurrencesOf } from '../../../src/explain/history/recurrence.js';
import { renderIssue } from '../../../src/issues/text/index.js';
import { details, options, report, run, SPEC, sample } from './reports.js';

const merged = (id: number) => run(id, { pulls: [] });
const explained = (of: ReturnType<typeof run>, finding: object) => ({
  id: of.id,
  name: SPEC,
  run: of,
  explanation: { findings: [{ gist: 'the same', seconds: null, lines: [], ...finding }], timeline: [] },
});
const withNewLine = (of: ReturnType<typeof run>) =>
  explained(of, { kind: 'new', text: `Only this run logs \`Evicted\` for \`pod-${of.id}\`.` });
const bodyOf = (shown: ReturnType<typeof run>, failures: object[]) =>
  renderIssue({ ...report([sample(shown.id, { run: shown })]), explanation: { failures, background: null } }, options())
    .body;

test.each([
  ['the run whose error it shows', merged(2), [merged(3), merged(2), merged(1)], 2],
  ['else the newest of merged code', merged(4), [run(5), merged(3), merged(1)], 3],
  ['merged code before the PR whose error it shows', run(2), [run(2), merged(1)], 1],
  ['no later PR', run(0), [run(3), run(2), run(1)], 1],
])('an issue quotes a finding from %s', (_, shown, runs, quoted) => {
  expect(bodyOf(shown, runs.map(withNewLine))).toMatch(
    new RegExp(`\`pod-${quoted}\`.* The same new line in ${runs.length} of ${runs.length} explained failures\\.`),
  );
});

test.each([
  ['the same error is shown', sample(1).message, 'e2e-1'],
  ['another error is not shown', 'the quota is exceeded', 'e2e-2'],
])('while the newest run is unexplained, an earlier one with %s', (_, message, namespace) => {
  const failed = (id: number) => ({ run: merged(id), details: details({ namespace: `e2e-${id}` }) });
  const samples = [sample(2, failed(2)), sample(1, { ...failed(1), message })];
  const explanation = { failures: [withNewLine(merged(1))], background: null };
  expect(renderIssue({ ...report(samples), explanation }, options()).body).toContain(namespace);
});

test('apart from its finding, a line that recurs is named', () => {
  expect(namedRecurrencesOf([merged(2), merged(1)].map(withNewLine))).toMatchObject([
    { text: 'The same new line in 2 of 2 explained failures: `Evicted`.' },
  ]);
});

test.each([
  ['  [FAILED] Failed after 0.254s.', false],
  ['pod_test.go:12: Timed out after 90.002s.', false],
  ['dial tcp: connection refused', true],
])('an excerpt is shown only if it adds to the message: %s', (text, isShown) => {
  const excerpt = { kind: 'excerpt', text: '', lines: [{ file: 'build-log.txt', line: 4, text }] };
  expect(bodyOf(merged(1), [explained(merged(1), excerpt)]).includes('Excerpt of the run')).toBe(isShown);
});
