import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { githubForge } from '../../src/github/forge.js';
import { DAY, HOUR, MINUTE } from '../../src/model/time.js';
import { backfill } from '../../src/tasks/backfill.js';
import { syncOnce } from '../../src/tasks/sync.js';
import { REPO } from '../support/context.js';
import { startFakeActions } from '../support/fake-actions.js';
import { zipOf } from '../support/fake-actions-state.js';
import { startFakeGitHub } from '../support/fake-github.js';
import { times, useProject } from '../support/project.js';
import { commit, fileOf, type ProwRun, prowRun, type RunDescription } from '../support/prow-runs.js';
import { surfacesOf } from '../support/surfaces.js';

const project = useProject();
const { api, page, paste, expectPull, expectFile, expectBranch, expectAudit } = surfacesOf(project);

const FLAKY = { name: 'Ferry should dock at the pier', message: 'the rope slipped off the bollard' };
const OWN = { name: 'Crane should lift a container', message: 'lifted 3 crates and not 4' };
const SPECS = [FLAKY.name, OWN.name];
const JUNIT = 'artifacts/junit.xml';

const green = (run: RunDescription = {}) => ({ passed: SPECS, ...run });
const red = (failed: (typeof FLAKY)[], run: RunDescription = {}) => ({
  ...{ failed, passed: SPECS.filter((name) => !failed.some((each) => each.name === name)) },
  ...run,
});
const junitOf = (run: RunDescription) => fileOf(prowRun(run), JUNIT);
const cutBefore = (name: string, junit: string) => junit.slice(0, junit.indexOf(name));
const short = (word: string) => commit(word).slice(0, 7);

type Refusal = (run: ProwRun, name: string) => boolean;
const REFUSALS: [string, Refusal][] = [
  ['log and JUnit', ({ path }, name) => name.startsWith(path) && /build-log|junit/.test(name)],
  ['whole folder', ({ path }, name) => name.startsWith(path)],
  ['folder and the link to it', ({ build }, name) => name.includes(build)],
];
const [[, FILES], [, FOLDER], [, FOLDER_AND_LINK]] = REFUSALS;

/** A run that cannot be read does not ask for a sync, so a PR's comment follows at the next beat. */
async function twoBeats() {
  await project.beat();
  await project.beat();
}

/** The runs end, and the bucket answers 403 for some of what they left. */
function uploadRefused(refusal: Refusal, ...descriptions: RunDescription[]) {
  const runs = project.upload(...descriptions);
  project.refuses = (name) => runs.some((run) => refusal(run, name));
}

async function runRefused(refusal: Refusal, ...descriptions: RunDescription[]) {
  uploadRefused(refusal, ...descriptions);
  await twoBeats();
}

const closing: (() => Promise<void>)[] = [];
afterEach(() => Promise.all(closing.splice(0).map((close) => close())));

describe('a PR', () => {
  const pr = 7;
  /** An issue would be a second write, which waits for a real second. */
  const COMMENTS = { pr_comments: true, max_per_day: 0 };
  const OTHER_JOB = 'pull-widget-upgrade';
  const UNREAD = /run of pull-widget-upgrade.* (?:has not been read|was read only in part)/;

  beforeEach(() => {
    project.configure(COMMENTS);
    for (let number = 1; number <= pr; number++) project.tracker.openIssue(REPO, { pull: { base: 'main' } });
  });

  /** Two other PRs fail this way, and pass on a retest. */
  const flakeHistory = (failing: RunDescription = red([FLAKY]), passing: RunDescription = green()) =>
    [1, 2].flatMap((other) => [failing, passing].map((run) => ({ ...run, pr: other })));
  const hitByFlake = () => project.run(...flakeHistory(), green({ pr: 3, job: OTHER_JOB }), red([FLAKY], { pr }));

  test('that only a known flake failed may be retested', async () => {
    await hitByFlake();
    const { retest } = await expectPull(pr, { answer: 'yes', reason: 'Known flake', terminal: true });
    expect(retest).toEqual(['/test pull-widget-e2e']);
  });

  test('with a package that does not build is not excused by a flake that failed beside it', async () => {
    const flake = '--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: want 2, got 3\nFAIL\nFAIL\tshop/cart\t0.01s\n';
    const unbuilt = '# shop/till\ntill/till.go:4:2: undefined: coins\nFAIL\tshop/till [build failed]\n';
    const passing = { log: '--- PASS: TestTotal (0.00s)\nPASS\nok  \tshop/cart\t0.01s\n' };
    await project.run(...flakeHistory({ result: 'failure', log: flake }, passing), {
      ...{ pr, result: 'failure' },
      log: `${flake}${unbuilt}FAIL\nmake: *** [Makefile:9: test] Error 1\n`,
    });
    const check = await expectPull(pr, { answer: 'no', reason: 'undefined: coins', terminal: true });
    expect(check).toMatchObject({ retest: [], failures: [{ standing: 'new' }, { standing: 'flaky' }] });
  });

  test.each([
    ['after a known flake', OWN.name],
    ['before any failure', FLAKY.name],
  ])('cannot be told when a red run’s JUnit is cut off %s', async (_, lost) => {
    await hitByFlake();
    const files = { [JUNIT]: cutBefore(lost, junitOf(red([FLAKY, OWN]))) };
    await project.run({ pr, job: OTHER_JOB, result: 'failure', log: 'make: *** [e2e] Error 1\n', files });
    const { retest } = await expectPull(pr, { answer: 'unknown', reason: UNREAD, terminal: lost === OWN.name });
    expect(retest).toEqual(['/test pull-widget-e2e']);
  });

  test.each(REFUSALS)('cannot be told when a red run’s %s answer 403, until they are read', async (_, refusal) => {
    await hitByFlake();
    await runRefused(refusal, red([OWN], { pr, job: OTHER_JOB }));
    await expectPull(pr, { answer: 'unknown', reason: UNREAD });
    project.refuses = () => false;
    project.advance(6 * HOUR);
    await project.beat();
    await expectPull(pr, { answer: 'no', reason: OWN.message });
  });

  test.each(REFUSALS)('is not green while a newer run’s %s answer 403', async (_, refusal) => {
    await project.run(green({ pr, job: OTHER_JOB }));
    await runRefused(refusal, red([OWN], { pr, job: OTHER_JOB, head: 'pushed' }));
    await expectPull(pr, { answer: 'unknown', reason: UNREAD, hasComment: false });
  });

  test.each(['build-log.txt', JUNIT])(
    'cannot be told when a flake shows, but its run’s %s answers 403',
    async (file) => {
      project.upload(...flakeHistory());
      await runRefused(({ path }, name) => name === `${path}/${file}`, red([FLAKY], { pr }));
      const { retest } = await expectPull(pr, {
        answer: 'unknown',
        reason: /run of pull-widget-e2e.* read/,
        hasComment: false,
      });
      expect(retest).toEqual([]);
    },
  );

  test('cannot be told when the last sync was ten days ago', async () => {
    await project.run(green({ pr }));
    project.advance(10 * DAY);
    await expectPull(pr, { answer: 'unknown', reason: 'have not been looked for since', hasComment: false });
  });

  test('cannot be told when its only run answers 403', async () => {
    await project.run(green({ pr: 3, job: OTHER_JOB }));
    await runRefused(FOLDER, red([OWN], { pr, job: OTHER_JOB }));
    await expectPull(pr, { answer: 'unknown', reason: UNREAD, hasComment: false });
  });

  test.each(REFUSALS.slice(0, 2))('is not held up when the %s of another PR’s run answer 403', async (_, refusal) => {
    await hitByFlake();
    await runRefused(refusal, red([OWN], { pr: 4 }));
    await expectPull(pr, { answer: 'yes', reason: 'Known flake' });
  });

  test.each(REFUSALS)('is green once a pass follows a run whose %s answer 403', async (_, refusal) => {
    await runRefused(refusal, red([OWN], { pr }));
    await project.run(green({ pr }));
    await expectPull(pr, { answer: 'yes', reason: '1 passed', hasComment: false });
  });

  test('cannot be told when an unread run may be of a push, and the pass after it a re-run of the old commit', async () => {
    await hitByFlake();
    project.advance(2 * DAY);
    await runRefused(FOLDER, red([OWN], { pr, job: OTHER_JOB, head: 'pushed' }));
    await expectPull(pr, { answer: 'unknown', reason: UNREAD });
    await project.run(green({ pr, job: OTHER_JOB }));
    await expectPull(pr, { answer: 'unknown', reason: UNREAD });
    await project.run(green({ pr, job: OTHER_JOB, head: 'pushed' }));
    await expectPull(pr, { answer: 'yes', reason: '1 passed' });
  });

  test('is to blame when a flake of one run in ten fails it twice on each of two jobs', async () => {
    const jobs = [{}, { job: OTHER_JOB }];
    const passes = times(8, jobs).flatMap((both, index) => both.map((job) => green({ ...job, pr: 20 + index })));
    const onBoth = jobs.map((job) => red([FLAKY], { ...job, pr }));
    await project.run(...flakeHistory(), ...passes, ...onBoth);
    await expectPull(pr, { answer: 'yes', reason: 'Known flake' });
    await project.run(...onBoth);
    const { retest } = await expectPull(pr, { answer: 'no', reason: 'its rate does not explain so many failures' });
    expect(retest).toEqual([]);
  });

  test('with a red head stays red when its earlier commit is re-run', async () => {
    const [earlier, head] = [green({ pr, head: 'earlier' }), red([FLAKY, OWN], { pr, head: 'head' })];
    await project.run(...flakeHistory(), earlier, head, earlier);
    expect(await expectPull(pr, { answer: 'no', reason: OWN.message })).toMatchObject({ head: commit('head') });
  });

  test('with a green head stays green when a re-run of its earlier commit fails', async () => {
    const earlier = red([OWN], { pr, head: 'earlier' });
    await project.run(earlier, green({ pr, head: 'head' }), earlier);
    await expectPull(pr, { answer: 'yes', reason: short('head'), hasComment: false });
  });

  describe('whose earlier commit is tested again', () => {
    const showHead = (word: string) =>
      project.tracker.editIssue(REPO, pr, { pull: { base: 'main', head: commit(word) } });
    const [redEarlier, greenLater] = [red([FLAKY, OWN], { pr, head: 'earlier' }), green({ pr, head: 'later' })];

    test.each([
      ['earlier', 'no', OWN.message],
      ['later', 'yes', short('later')],
      ['untested', 'unknown', `GitHub shows the PR at ${short('untested')}, and no run of that commit is known`],
    ] as const)('goes by the head that GitHub shows: the %s commit', async (head, answer, reason) => {
      await project.run(...flakeHistory(), redEarlier);
      showHead(head);
      await project.run(greenLater, redEarlier);
      await expectPull(pr, { answer, reason });
    });

    test('is green once it is pushed back from a red commit to a green one', async () => {
      const earlier = green({ pr, head: 'earlier' });
      showHead('earlier');
      await project.run(earlier, red([OWN], { pr, head: 'later' }), earlier);
      await expectPull(pr, { answer: 'yes', reason: short('earlier'), hasComment: false });
    });

    test('cannot be told while GitHub refuses to say, though a PR tested in order needs no request', async () => {
      const github = await startFakeGitHub({ now: project.now });
      closing.push(github.close);
      github.settings.permissions = { issues: 'read' };
      project.configure({ mode: 'draft' });
      project.context.forge = githubForge(github.env, project.now);
      await project.run(redEarlier, greenLater);
      await expectPull(pr, { answer: 'yes', reason: short('later'), hasComment: false });
      await project.run(redEarlier);
      const reason = 'GitHub did not say which commit the PR is at';
      await expectPull(pr, { answer: 'unknown', reason, hasComment: false });
    });
  });

  test('that names a missing image is not taken for the registry’s rate limit, and does not rename it', async () => {
    const pulling = (image: string, status: string): RunDescription => ({
      result: 'failure',
      log: `ERROR: failed to create cluster: failed to pull image "registry.example.org/${image}": unexpected status code ${status}\n`,
    });
    const limited = pulling('node:v1.34', '429 Too Many Requests');
    await project.run(...flakeHistory(limited), { ...limited, pr });
    await expectPull(pr, { answer: 'yes', reason: '429' });
    const [{ id, title }] = await project.flakes();

    await project.run({ ...pulling('node:v1.99', '404 Not Found'), pr, head: 'pushed' });
    expect(await expectPull(pr, { answer: 'no', reason: 'node:v1.99' })).toMatchObject({ retest: [] });
    const { heading, text } = await page(`/flakes/${id}`);
    expect(heading).toBe(title);
    expect(text).not.toContain('v1.99');
  });

  describe('on Actions', () => {
    const outputOf = (run: RunDescription) => fileOf(prowRun(run), 'build-log.txt');
    const flaked = { name: 'e2e', conclusion: 'failure', output: outputOf(red([FLAKY])) };
    const passed = { name: 'e2e', output: outputOf(green()) };
    let actions;

    function push(number: number, jobs: object[], head = 'head') {
      project.advance(HOUR);
      const pull = { number, owner: `author-${number}`, branch: 'work', sha: commit(`${head} of ${number}`) };
      return actions.addRun({ at: project.now() - 50 * MINUTE, pull, jobs });
    }
    function rerun(run: object, jobs: object[]) {
      project.advance(HOUR);
      actions.rerun(run, project.now() - 50 * MINUTE, jobs);
    }

    beforeEach(async () => {
      actions = await startFakeActions({ repo: REPO, now: project.now });
      closing.push(actions.close);
      project.context.env = actions.env;
      project.configure(COMMENTS, { jobs: [], actions: { workflows: ['e2e.yml'] } });
      for (const other of [1, 2]) rerun(push(other, [flaked]), [passed]);
    });

    const soonAfter = { conclusion: 'failure', after: 10.1, minutes: 0.5 };

    test('is to blame when lint fails to compile a moment after another job flaked', async () => {
      push(pr, [flaked, { name: 'lint', output: 'pkg/cart/cart.go:9:2: undefined: total', ...soonAfter }]);
      await project.beat();
      await expectPull(pr, { answer: 'no', reason: 'undefined: total' });
    });

    test('may be retested when the only other red job just collects the results', async () => {
      push(pr, [flaked, { name: 'all green', output: 'Some of the required jobs failed', ...soonAfter }]);
      await project.beat();
      await expectPull(pr, { answer: 'yes', reason: 'Known flake' });
    });

    test('cannot be told when a job was cancelled because another flaked', async () => {
      push(pr, [flaked, { name: 'upgrade', conclusion: 'cancelled' }]);
      await project.beat();
      await expectPull(pr, { answer: 'unknown', reason: /run of e2e \/ upgrade.* ended with no result/ });
    });

    test.each([
      ['its log has expired', async () => ({ log: 'expired' })],
      ['its log is missing', async () => ({ log: 'missing' })],
      [
        'its JUnit is cut off after a known flake',
        async () => {
          const body = await zipOf({ 'junit.xml': cutBefore(OWN.name, junitOf(red([FLAKY, OWN]))) });
          return { artifacts: [{ name: 'junit', body }] };
        },
      ],
    ])('cannot be told when a job is red and %s', async (_, damage) => {
      push(pr, [flaked, { name: 'upgrade', conclusion: 'failure', ...(await damage()) }]);
      await project.beat();
      await expectPull(pr, { answer: 'unknown', reason: /run of e2e \/ upgrade.* read/ });
    });

    test('cannot be told when the storage answers 403 for the logs of a new push', async () => {
      push(pr, [flaked]);
      await project.beat();
      actions.settings.usesOfSignedUrl = 0;
      push(pr, [{ ...flaked, output: outputOf(red([OWN])) }], 'pushed');
      await twoBeats();
      await expectPull(pr, { answer: 'unknown', reason: /run of e2e \/ e2e.* read/ });
    });

    test('with a red head stays red when its earlier commit is re-run', async () => {
      const earlier = push(pr, [flaked], 'earlier');
      push(pr, [{ ...flaked, output: outputOf(red([FLAKY, OWN])) }]);
      rerun(earlier, [passed]);
      await project.beat();
      await expectPull(pr, { answer: 'no', reason: OWN.message });
    });
  });
});

describe('a file', () => {
  const RELEASE = { branch: 'release-1', job: 'periodic-widget-e2e-release-1' };
  const junit = junitOf(red([OWN]));

  test('from main is not excused by a release branch’s breakage, which is named', async () => {
    await project.run(green(), green(RELEASE), ...times(5, red([OWN], RELEASE)), green());
    await expectFile(junit, { branch: 'main' }, { answer: 'no', reason: /broken on [^.]*release-1/, terminal: true });
    await expectFile(junit, {}, { answer: 'unknown', reason: /broken on [^.]*release-1/, terminal: true });
    await expectFile(junit, { branch: 'release-1' }, { answer: 'yes', reason: 'release-1 since', terminal: true });
    const { text } = await paste(junit);
    expect(text).toMatch(/Cannot tell.*broken on [^.]*release-1/);
  });

  test('that is cut off after a known flake cannot be told', async () => {
    await project.run(green(), red([FLAKY]), green(), red([FLAKY]), green());
    await expectFile(junitOf(red([FLAKY])), {}, { answer: 'yes', reason: 'Known flake' });
    const cut = cutBefore(OWN.name, junitOf(red([FLAKY, OWN])));
    await expectFile(cut, {}, { answer: 'unknown', reason: 'could not be read whole' });
  });
});

describe('a branch', () => {
  const main = { branch: 'main' };
  const post = { type: 'postsubmit' } as const;
  const UNREAD = /run of periodic-widget-e2e.* (?:has not been read|was read only in part)/;
  const GREEN = /green in 1 job/;

  test('is healthy when it is green on its head, and names the commit, time and run behind each result', async () => {
    project.tracker.addCommits(commit('head'));
    project.tracker.heads.set('main', commit('head'));
    const [run] = await project.run(green({ base: 'head' }));
    const reason = new RegExp(`periodic-widget-e2e.*main at ${short('head')}, 2026-05-04 01:30 UTC`);
    const { results, markdown } = await expectBranch(main, { answer: 'yes', reason, terminal: true });
    expect(results).toMatchObject([{ passed: true, run: { build: run.build, base: commit('head') } }]);
    expect(markdown).toContain(run.url);
  });

  test.each(REFUSALS.slice(0, 2))('cannot be told when its newest runs’ %s answer 403', async (_, refusal) => {
    await project.run(green());
    await runRefused(refusal, red([OWN]), red([OWN]));
    await expectBranch(main, { answer: 'unknown', reason: UNREAD, terminal: refusal === FOLDER });
    await project.pass(5);
    await expectBranch({}, { answer: 'unknown', reason: UNREAD });
    await project.run(green());
    await expectBranch(main, { answer: 'yes', reason: GREEN });
  });

  test('cannot be told when its job can no longer be listed', async () => {
    await project.run(green());
    project.refuses = () => true;
    await project.pass(2, () => [red([OWN])]);
    await expectBranch(main, {
      answer: 'unknown',
      reason: /periodic-widget-e2e have not been looked for since 2026-05-04/,
    });
  });

  test('is red when its newest run is, though that run’s JUnit is cut off', async () => {
    const files = { [JUNIT]: cutBefore(OWN.name, junitOf(red([OWN]))) };
    await project.run(green(), { result: 'failure', files });
    await expectBranch(main, { answer: 'no', reason: 'red in 1 of 1 job' });
  });

  test('cannot be told when the last sync was ten days ago', async () => {
    await project.run(green());
    project.advance(10 * DAY);
    await expectBranch(main, { answer: 'unknown', reason: 'have not been looked for since 2026-05-04' });
    await project.beat();
    await expectBranch(main, { answer: 'yes', reason: GREEN });
  });

  test.each(['periodic', 'postsubmit'] as const)('is red when its last %s is, though 15 days old', async (type) => {
    const release = { type, branch: 'release-1', job: 'post-widget-release-1' };
    await project.run(green(release), red([OWN], release));
    await project.pass(15, (day) => (day % 5 === 0 ? [green()] : []));
    const reason = /post-widget-release-1.*2026-05-04 02:30 UTC/;
    await expectBranch({ branch: 'release-1' }, { answer: 'no', reason });
    await expectBranch({}, { answer: 'no', reason });
    await expectBranch(main, { answer: 'yes', reason: GREEN });
  });

  test('with a red head stays red when an older commit is re-run', async () => {
    const older = green({ ...post, base: 'older' });
    await project.run(older, red([OWN], { ...post, base: 'head' }), older);
    await expectBranch(main, { answer: 'no', reason: `main at ${short('head')}`, terminal: true });
  });

  test('with a green head stays green when a re-run of an older commit fails', async () => {
    const older = { ...post, base: 'older' };
    await project.run(green(older), green({ ...post, base: 'head' }), red([OWN], older));
    await expectBranch(main, { answer: 'yes', reason: `main at ${short('head')}` });
  });

  test('stays healthy while a periodic is still running, and while a PR’s run answers 403', async () => {
    await project.run(green(), green({ pr: 1 }), { result: 'running' });
    await runRefused(FOLDER_AND_LINK, red([OWN], { pr: 2 }));
    await expectBranch(main, { answer: 'yes', reason: GREEN });
  });

  test('is not held up by a job that was retired red weeks ago', async () => {
    await project.run(red([OWN], { job: 'periodic-widget-old' }));
    await project.pass(21, (day) => (day % 7 === 0 ? [green()] : []));
    await expectBranch(main, { answer: 'yes', reason: GREEN });
  });

  describe('that has gained 16 commits since its last run', () => {
    const commits = Array.from({ length: 17 }, (_, index) => commit(`commit ${index}`));
    let github;

    beforeEach(async () => {
      github = await startFakeGitHub({ now: project.now });
      closing.push(github.close);
      project.configure({ mode: 'draft' });
      project.context.forge = githubForge(github.env, project.now);
      github.addCommits(...commits);
    });

    test.each(['main', 'release/1.0'])('cannot be told, until the head of %s is tested', async (branch) => {
      github.heads.set(branch, commits[16]);
      await project.run(green({ branch, base: commits[0] }));
      const reason = `GitHub shows ${branch} at ${short(commits[16])}, 16 commits after ${short(commits[0])}`;
      await expectBranch({ branch }, { answer: 'unknown', reason });
      await expectBranch({}, { answer: 'unknown', reason });
      await project.run(green({ branch, base: commits[16] }));
      await expectBranch({ branch }, { answer: 'yes', reason: GREEN });
    });

    test('cannot be told while GitHub refuses to say', async () => {
      await project.run(green({ base: commits[0] }));
      github.settings.permissions = { issues: 'read' };
      await expectBranch(main, { answer: 'unknown', reason: 'GitHub did not say whether main has newer commits' });
    });

    test('goes by its runs, and names their commit, without GitHub credentials', async () => {
      github.heads.set('main', commits[16]);
      project.context.forge = githubForge({ GITHUB_API_URL: github.url }, project.now);
      await project.run(green({ base: commits[0] }));
      await expectBranch(main, { answer: 'yes', reason: `main at ${short(commits[0])}` });
    });
  });
});

describe.each([
  ['a backfill', () => backfill(project.context, { since: project.now() - DAY })],
  ['a sync', () => syncOnce(project.context)],
])('with no service, after %s', (_, read) => {
  const asked = { pr: 1 };
  beforeEach(() => {
    project.tracker.openIssue(REPO, { pull: { base: 'main' } });
    project.upload(green(), green(asked));
  });

  test('green runs are a yes', async () => {
    await read();
    await expectPull(1, { answer: 'yes', reason: '1 passed', hasComment: false });
    await expectBranch({}, { answer: 'yes', reason: 'green in 1 job' });
  });

  test.each(REFUSALS)('red runs whose %s answer 403 cannot be told', async (_, refusal) => {
    uploadRefused(refusal, red([OWN]), red([OWN], asked));
    await read();
    await expectPull(1, { answer: 'unknown', reason: /run of pull-widget-e2e.* read/, hasComment: false });
    await expectBranch({}, { answer: 'unknown', reason: /run of periodic-widget-e2e.* read/ });
  });
});

describe('an issue whose flake has gone quiet', () => {
  beforeEach(async () => {
    project.tracker.openIssue(REPO, { title: `[Flaky test] ${FLAKY.name}`, body: FLAKY.message });
    await project.run(green(), red([FLAKY]), green(), red([FLAKY]), green());
    await project.pass(3, () => times(3, green()));
  });

  test('may be closed, though an unrelated job cannot be read', async () => {
    await project.run({ job: 'periodic-widget-lint', passed: ['Lint should be clean'] });
    await runRefused(FOLDER, { job: 'periodic-widget-lint', failed: ['Lint should be clean'] });
    await expectAudit({ answer: 'yes', reason: 'has passed 10 times since', terminal: true });
  });

  test.each(REFUSALS.slice(0, 2))('cannot be told when the newest runs’ %s answer 403', async (_, refusal) => {
    await runRefused(refusal, red([FLAKY]), red([FLAKY]));
    await expectAudit({ answer: 'unknown', reason: /run of periodic-widget-e2e.* read/, terminal: refusal === FILES });
  });

  test('cannot be told when the last sync was ten days ago', async () => {
    project.advance(10 * DAY);
    await expectAudit({ answer: 'unknown', reason: 'have not been looked for since' });
  });

  test.each([
    ['has refused us for an hour', { permissions: {} }, HOUR],
    ['has not been asked for a day', null, DAY],
  ])('cannot be told when its runs are current, but GitHub %s', async (_, settings, time) => {
    const { forge } = project.context;
    const github = await startFakeGitHub({ now: project.now });
    closing.push(github.close);
    Object.assign(github.settings, settings);
    project.configure({ mode: 'draft' });
    project.context.forge = githubForge(settings ? github.env : { GITHUB_API_URL: github.url }, project.now);
    project.advance(time);
    await project.beat();
    const reason = 'Cannot tell which issues are open now. They have not been read since 2026-05-07';
    const audit = await api('/v1/audit');
    expect(audit).toMatchObject({ answer: 'unknown', unknown: [expect.stringContaining(reason)] });
    for (const text of [audit.markdown, (await page('/audit')).text]) expect(text).toContain(reason);
    project.context.forge = forge;
    await project.run(green());
    await expectAudit({ answer: 'yes', reason: 'has passed 11 times since' });
  });
});

describe('the quarantine list', () => {
  const ARM = { job: 'periodic-widget-e2e-arm' };

  test.each([
    ['on its only job', [], 'start-unknown'],
    ['on both of its jobs', [red([OWN])], 'start-unknown'],
    ['on one job of two', [green()], 'start-unknown'],
    ['on one branch of two', [green({ job: 'periodic-widget-e2e-release-1', branch: 'release-1' })], 'regression'],
  ])('does not skip a regression %s that began before the first backfill', async (_, others, reason) => {
    project.upload(green(ARM), green(ARM), red([OWN], ARM));
    project.advance(DAY);
    const since = project.now();
    project.upload(...times(6, [red([OWN], ARM), ...others]).flat());
    await backfill(project.context, { since });
    const list = await api(`/v1/quarantine?job=${ARM.job}`);
    expect(list).toMatchObject({ items: [], leftOut: [{ name: OWN.name, reason }] });
    expect(list.skip).not.toContain('Crane');
    const [{ id }] = await project.flakes();
    for (const path of ['/quarantine', `/flakes/${id}`]) expect((await page(path)).text).not.toContain('never passed');
  });

  test('skips a spec that a new job has failed from its first run', async () => {
    await project.run(green(), green());
    await project.pass(3, () => times(2, [red([OWN], ARM), green()]).flat(), 1);
    expect((await api('/v1/quarantine')).items).toMatchObject([{ ...ARM, name: OWN.name, reason: 'unsupported' }]);
  });
});
