import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { BOARD_MARKER, readFlakeMarker } from '../../src/issues/marker.js';
import { day } from '../../src/model/phrases.js';
import { DAY } from '../../src/model/time.js';
import { testApp } from '../support/app.js';
import { REPO } from '../support/context.js';
import { times, useProject } from '../support/project.js';
import { commit } from '../support/prow-runs.js';
import { plain, surfacesOf } from '../support/surfaces.js';

const [PRESUBMIT, PERIODIC] = ['pull-widget-e2e', 'periodic-widget-e2e'];
const SPEC = {
  name: 'Dock should berth a ferry',
  message: 'the berth stayed empty',
  location: 'test/e2e/dock_test.go:41',
};
const OTHER = 'Crane should lift a container';
const LABEL = 'flake/quarantined';

const project = useProject();
const { api, page } = surfacesOf(project);
const green = (run = {}) => ({ base: 'old', passed: [SPEC.name, OTHER], ...run });
const red = (run = {}) => green({ failed: [SPEC], passed: [OTHER], ...run });
const said = (text: string, words: RegExp) => plain(text).match(new RegExp(words, 'g'))?.length ?? 0;

async function skips(job: string, pr = '') {
  const { skip } = await api(`/v1/quarantine?job=${job}&pr=${pr}`);
  return RE2JS.compile(skip).matcher(`Widget Suite ${SPEC.name}`).find();
}

/** A PR's job that follows the recipe. */
async function testPull(pr: number, run = {}) {
  const isSkipped = await skips(PRESUBMIT, String(pr));
  await project.run(green({ pr, ...(isSkipped && { passed: [OTHER], skipped: [SPEC.name] }), ...run }));
  return isSkipped ? 'skipped' : 'ran';
}

test('a flake goes from its issue, through quarantine, to a fix that has held', { timeout: 60_000 }, async () => {
  const { tracker } = project;
  project.configure({ pr_comments: true, board: true });
  tracker.addCommits(...['old', 'fix'].map(commit));
  const openPull = (body: string) =>
    tracker.openIssue(REPO, { title: 'A change', body, pull: { base: 'main' } }).number;
  const week = () => api('/v1/report');

  // It is filed and proposed, and nothing is skipped on a stranger's word.
  await project.run(green(), red(), green(), red({ pr: 101 }), green({ pr: 101 }), red(), green(), red(), green());
  const issue = project.issues().find(({ body }) => readFlakeMarker(body));
  const board = project.issues().find(({ body }) => body.includes(BOARD_MARKER));
  const onBoard = () => new RegExp(`^#+ (.*)\\n\\n.*${SPEC.name}`, 'm').exec(board.body)?.[1];
  const feed = async () => (await testApp(project.context).request('/feed.atom')).text();
  const { number } = issue;
  tracker.comment(REPO, number, `/label ${LABEL}\n${LABEL}`, 'stranger');
  await project.beat();
  const proposed = await api(`/v1/quarantine?job=${PRESUBMIT}`);
  expect(proposed).toMatchObject({ skip: '^$', items: [{ name: SPEC.name, approved: false, prsBlocked: 1 }] });

  expect(onBoard()).toMatch(/^New/);

  // Labelled, it is skipped on PRs alone.
  tracker.editIssue(REPO, number, { labels: [...issue.labels, LABEL], assignees: ['maintainer'] });
  const labelledOn = day(project.now());
  await project.pass(1);
  expect(issue.body).toContain(`**Quarantined since ${labelledOn}**`);
  expect(onBoard()).toMatch(/^Assigned/);
  expect([await testPull(openPull('Tidy up.')), await skips(PERIODIC)]).toEqual(['skipped', false]);

  // Its fix runs it from the first job on, which starts before any sync has seen the PR.
  const fix = openPull(`Fixes #${number}`);
  expect([await testPull(fix), await testPull(fix)]).toEqual(['ran', 'ran']);
  const check = await api(`/v1/check?pr=${fix}`);
  expect(check.fixes).toMatchObject([{ issue: number, passes: 2, failures: 0, needed: 20, skipped: false }]);
  const [comment, ...others] = tracker.issue(REPO, fix).comments;
  for (const text of [check.text, comment.body, (await page(`/pulls/${REPO}/${fix}`)).text]) {
    expect(text).toContain('ran 2 times with no failure; 18 more would rule out luck');
    expect(text).toContain(`/test ${PRESUBMIT}`);
    expect(text).toContain('--repeat=17 --timeout=24h');
  }
  expect([others, comment.body.match(/^\//m)]).toEqual([[], null]);
  expect((await project.flakes())[0].progress.passes).toBe(1);
  const open = await week();
  for (const text of [plain(open.markdown), (await page('/')).text])
    expect(text).toMatch(new RegExp(`assigned to maintainer; fix open in PR ${fix}`));
  expect(onBoard()).toMatch(/^Fix open/);
  expect(open.quarantined.items).toMatchObject([{ stage: 'fix-open', quarantine: { by: 'label' } }]);

  // Merged, it stays skipped on PRs while merged code tries the fix.
  tracker.mergePull(REPO, fix, commit('fix'));
  tracker.closeIssue(REPO, number, { commit: commit('fix'), pull: fix });
  await project.run(...times(3, green({ base: 'fix' })));
  expect(await testPull(openPull(''), { base: 'fix' })).toBe('skipped');
  expect((await week()).fixed.items).toMatchObject([{ stage: 'awaiting-proof', fix: { state: 'waiting' } }]);

  expect(onBoard()).toMatch(/^Waiting for proof/);

  // It holds over a fortnight later, when the report's periods no longer hold any of its failures.
  project.advance(15 * DAY);
  await project.run(...times(17, green({ base: 'fix' })));
  expect(await testPull(openPull(''), { base: 'fix' })).toBe('ran');
  const held = await week();
  expect([said(held.markdown, /has held/), held.returned.total, held.quarantined.total]).toEqual([1, 1, 0]);
  expect(issue.body).toMatch(/Quarantine ended\*\* on .*: its fix has held/);
  expect(issue.body).toContain('Failed **4 of');

  expect(onBoard()).toMatch(/^Done/);
  expect([said(board.body, /has held/), said(await feed(), /has held/)]).toEqual([1, 1]);

  // The next week has nothing more to say of it.
  await project.pass(8, () => [green({ base: 'fix' })]);
  expect(await week()).toMatchObject({ fixed: { total: 0 }, returned: { total: 0 } });
  const ours = issue.comments.filter(({ author }) => author !== 'stranger').map(({ body }) => body);
  expect(ours).toEqual([expect.stringMatching(/The fix has held.*runs on PRs again/s)]);
  expect([onBoard(), said(await feed(), /has held/), project.issues().length]).toEqual([undefined, 1, 2]);
});
