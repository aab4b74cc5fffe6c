import fc from 'fast-check';
import { expect, test } from 'vitest';
import { backportsOf, classifyClosing } from '../../src/issues/closing.js';
import type { Closer, IssueComment, RemoteIssue } from '../../src/model/issue.js';

const REPO = 'example-org/widget';
const byHand: Closer = { commit: null, duplicateUrl: null };
const fix = { commit: '1234567890abcdef', pull: 40, repo: REPO };

const closed = (fields: Partial<RemoteIssue> = {}) =>
  ({ repo: REPO, number: 9, stateReason: 'completed', closedBy: 'k8s-ci-robot', labels: [], ...fields }) as RemoteIssue;
const said = (body: string, author = 'maintainer'): IssueComment => ({
  ...{ id: 1, createdAt: 0, author, body },
  byCollaborator: author === 'maintainer',
});

test.each([
  ['Duplicate of #5', 5],
  ['/close\nduplicate of #5', 5],
  ['/close as a dup of #5', 5],
  [`Duplicate of https://github.com/${REPO}/issues/5#issuecomment-1`, 5],
  [`This is a dupe: ${REPO}#5. The fix is in #7.`, 5],
  ['Thanks for #7! Duplicates [#5](https://example.test)', 5],
  ['Tracked in #5, closing as a duplicate.', 5],
  ['Not new, duplicate of #5', 5],
  ['Duplicate of\r\n#5', 5],
  ['Duplicate of #5, right?', null],
  ["This isn't a duplicate of #5", null],
  ['Maybe a duplicate of #5', null],
  ['The duplicate key error is gone since #5', null],
  ['Fixed by #77, which removes the duplicate.', null],
  ['#77 dropped a duplicate', null],
  ['Fixed in #77 by removing duplicates.', null],
  ['See #5. This is a duplicate.', 5],
  ['> Duplicate of #5\n\nNo.', null],
  ['```\nduplicate of #5\n```', null],
  ['Duplicate of other-org/widget#5', null],
  ['Duplicate of https://github.com/other-org/widget/issues/5', null],
  ['Duplicate of #9', null],
])('a collaborator who writes %j names the target %s', (body, of) => {
  expect(classifyClosing(closed(), [said(body)], byHand)).toEqual(of ? { kind: 'duplicate', of } : { kind: 'other' });
});

test.each([
  {
    name: 'a bare "duplicate" means the issue linked before it',
    comments: [said('Looks like #5', 'passer-by'), said('Closing as duplicate\n/close')],
    want: { kind: 'duplicate', of: 5 },
  },
  {
    name: 'whoever had Prow close it is the closer',
    comments: [said('Duplicate of #5\n/close', 'reporter')],
    want: { kind: 'duplicate', of: 5 },
  },
  {
    name: 'a /close that Prow did not obey makes nobody the closer',
    issue: { closedBy: 'maintainer' },
    comments: [said('Duplicate of #5\n/close', 'passer-by')],
    want: { kind: 'other' },
  },
  {
    name: 'a later denial withdraws the word',
    comments: [said('Duplicate of #5'), said('Sorry, not a duplicate after all.')],
    want: { kind: 'other' },
  },
  {
    name: 'a closing commit outweighs the word',
    comments: [said('Duplicate of #5')],
    closer: { ...byHand, commit: fix },
    want: { kind: 'fixed', ...fix },
  },
  {
    name: "GitHub's mark may point to another repository",
    issue: { stateReason: 'duplicate' },
    closer: { ...byHand, duplicateUrl: 'https://github.com/other-org/widget/issues/5' },
    want: { kind: 'duplicate', of: null },
  },
  { name: 'an unread mark is unknown', issue: { stateReason: 'duplicate' }, closer: null, want: { kind: 'unknown' } },
  { name: '"completed" alone is unknown', closer: null, want: { kind: 'unknown' } },
  {
    name: "a person's /close not-planned is a refusal, with or without GraphQL",
    issue: { stateReason: 'not_planned' },
    comments: [said('/close not-planned')],
    closer: null,
    want: { kind: 'not-planned' },
  },
  {
    name: "a bot's /close not-planned is neglect",
    issue: { stateReason: 'not_planned' },
    comments: [said('/close not-planned', 'k8s-triage-robot')],
    want: { kind: 'other' },
  },
  {
    name: 'so is a stale action',
    issue: { stateReason: 'not_planned', closedBy: 'github-actions[bot]', labels: ['Stale'] },
    want: { kind: 'other' },
  },
])('$name', ({ issue, comments = [], closer = byHand, want }) => {
  expect(classifyClosing(closed(issue), comments, closer)).toEqual(want);
});

test('nothing that a stranger writes changes why an issue was closed', () => {
  const words = fc.constantFrom('duplicate', 'of', '#5', '/close', 'not-planned', 'not', '\n', '```', '>');
  const comments = fc.array(fc.array(words).map((each) => said(each.join(' '), 'passer-by')));
  fc.assert(
    fc.property(comments, fc.constantFrom('completed', 'not_planned'), (noise, stateReason) => {
      const issue = closed({ closedBy: 'maintainer', stateReason });
      expect(classifyClosing(issue, noise, byHand)).toEqual(classifyClosing(issue, [], byHand));
    }),
    { seed: 1 },
  );
});

test.each([
  ['Automated cherry pick of #40: Fix the queue', true],
  ['[release-1.0] Fix the queue\ncherry-pick-40-to-release-1.0', true],
  [`Backports https://github.com/${REPO}/pull/40`, true],
  ['(cherry picked from commit 1234567890abcdef)', true],
  ['Automated cherry pick of #401', false],
])('%j is a backport: %s', (text, isBackport) => {
  expect(backportsOf(fix, [{ text, mergedAs: null }])).toHaveLength(Number(isBackport));
});
