import { HOUR, MINUTE, SECOND } from '../../src/model/time.js';
import { perform } from '../../src/tasks/perform.js';
import { tick } from '../../src/tasks/tick.js';
import { recordingQueue } from './app.js';
import { REPO } from './context.js';
import type { useProject } from './project.js';
import { FLAKES, seededRandom } from './prow-history.js';
import { commit, type ProwRun, prowRun, type RunDescription } from './prow-runs.js';

type Project = ReturnType<typeof useProject>;

const spec = (name: string, message: string) => ({ name, message });
const [FLAKY, FADING] = FLAKES;
const TOGETHER = [
  spec('Ferry leaves on the hour', 'the ramp was still down'),
  spec('Ticket is printed at the gate', 'no paper came out of the slot'),
];
const BROKEN = spec('Crane lifts a container onto the deck', 'the hook stayed empty');
const BROKEN_ON_RELEASE = spec('Pilot boards in a storm', 'the ladder swung away');
const STEADY = spec('Anchor holds against the tide', 'the chain paid out');
const SPECS = [FLAKY, FADING, ...TOGETHER, BROKEN, BROKEN_ON_RELEASE, STEADY];
const UNIT = 'Ledger adds up the fares';

export const RELEASE = 'release-1.2';
const START = Date.UTC(2026, 4, 4, 2);
const STEPS = 36;
/** Issues and PRs share their numbers, and the PRs come first. */
const MAX_PULLS = STEPS;

/** A few seeds that bring about every kind of case, or with SEEDS the first so many. */
export const seedsOr = (...usual: number[]) =>
  process.env.SEEDS ? Array.from({ length: Number(process.env.SEEDS) }, (_, index) => index + 1) : usual;

function diceOf(seed: number) {
  // Neighbouring seeds would otherwise begin alike.
  const random = seededRandom(Math.imul(seed, 0x9e3779b1));
  const below = (count: number) => Math.floor(random() * count);
  return { random, below, chance: (p: number) => random() < p, pick: <Item>(all: Item[]) => all[below(all.length)] };
}

export type History = ReturnType<typeof randomHistory>;

/**
 * One to three weeks of a repo. Specs flake, alone and together, and are retested. One flake fades, perhaps by a fix.
 * Main and a release branch may break, and may mend. PRs have bugs, new heads and aborts, and old commits are re-run.
 */
export function randomHistory(seed: number) {
  const { random, below, chance, pick } = diceOf(seed);
  const step = pick([3, 8, 14]) * HOUR;
  const span = (p: number) => {
    const from = chance(p) ? 6 + below(STEPS - 12) : Infinity;
    return { from, to: pick([Infinity, from + 5 + below(10), STEPS - 1 - below(3)]) };
  };
  const [onMain, onRelease] = [span(0.7), span(0.4)];
  const [fadesAt, rate] = [8 + below(STEPS - 4), 0.05 + random() * 0.15];
  const runs: (ProwRun & { isGreen: boolean })[] = [];
  /** Each commit is named for the step that made it. */
  const commits = [0];
  const pulls: { pr: number; heads: { head: string; bug: RunDescription['failed'] }[] }[] = [];
  let time = START;

  function run(code: RunDescription, at: number, bug: RunDescription['failed'] = []) {
    const isRelease = code.branch === RELEASE;
    const breakage = isRelease ? onRelease : onMain;
    const isUnit = code.job === 'pull-widget-unit';
    const ofCode = [
      ...(chance(rate) ? [FLAKY] : []),
      ...(chance(rate) ? TOGETHER : []),
      ...(chance(0.3) && (at < fadesAt || (isRelease && seed % 2 === 0)) ? [FADING] : []),
      ...(at >= breakage.from && at < breakage.to ? [isRelease ? BROKEN_ON_RELEASE : BROKEN] : []),
    ];
    const names = isUnit ? [UNIT] : SPECS.map(({ name }) => name);
    const failures = new Map([...ofCode, ...bug].map((each: { name: string }) => [each.name, each]));
    const failed = names.flatMap((name) => failures.get(name) ?? []);
    const description: RunDescription = {
      ...{ ...code, base: `${code.branch ?? 'main'} ${at}`, startedAt: time },
      ...(chance(0.06) ? { result: 'aborted' } : { failed, passed: names.filter((name) => !failures.has(name)) }),
    };
    const isGreen = description.failed?.length === 0;
    runs.push({ ...prowRun(description), isGreen });
    time += MINUTE;
    return !isGreen;
  }

  function test({ pr, heads }: (typeof pulls)[number], { head, bug } = heads.at(-1), jobs = ['e2e', 'unit']) {
    const once = (job: string) => run({ pr, head, job: `pull-widget-${job}` }, commits.at(-1), bug);
    let red = jobs.filter(once);
    for (let retests = 0; retests < 2 && red.length > 0 && chance(0.6); retests++) {
      time += 30 * MINUTE;
      red = red.filter(once);
    }
  }

  function push(pull: (typeof pulls)[number]) {
    const own = (name: string) => [spec(name, `the ${pick(['mast', 'keel', 'rudder'])} of PR ${pull.pr} is missing`)];
    const bug = chance(0.25) ? pick([own(STEADY.name), own(UNIT), own(BROKEN.name), [FLAKY]]) : [];
    pull.heads.push({ head: `head ${pull.heads.length} of ${pull.pr}`, bug });
    test(pull);
  }

  for (let index = 0; index < STEPS; index++) {
    time = START + index * step;
    const [kind, recent] = [random(), pick(pulls.slice(-3))];
    if (kind < 0.15 || [onMain.from, onMain.to, fadesAt].includes(index)) {
      commits.push(index);
      run({ type: 'postsubmit' }, index);
    } else if (kind < 0.37) run({}, commits.at(-1));
    else if (kind < 0.55) run({ job: 'periodic-widget-e2e-1-2', branch: RELEASE }, index);
    else if (kind < 0.61) run({ type: 'postsubmit' }, pick(commits.slice(-3)));
    else if (kind < 0.8 || !recent) push(pulls[pulls.push({ pr: pulls.length + 1, heads: [] }) - 1]);
    else if (kind < 0.92) push(recent);
    else test(recent, pick(recent.heads), [pick(['e2e', 'unit'])]);
  }

  const after = (index: number) => START + index * step + 2 * HOUR;
  const { pr, heads } = pick(pulls);
  for (const code of [{}, { pr, head: heads.at(-1).head }].filter(() => chance(0.5))) {
    const running = { base: `main ${commits.at(-1)}`, startedAt: after(STEPS - 1) - 15 * MINUTE };
    runs.push({ ...prowRun({ ...code, ...running, result: 'running' }), isGreen: false });
  }
  return {
    runs,
    pulls: pulls.map(({ pr }) => pr),
    /** The service looks at these times. */
    beats: [13, pick([21, 27, STEPS - 4]), STEPS - 1].map(after),
    commits: commits.map((index) => commit(`main ${index}`)),
    /** What people have reported. */
    reported: [FADING, STEADY, ...[FLAKY, TOGETHER[1], BROKEN].filter(() => chance(0.3))],
    fix: chance(0.5) ? { at: START + fadesAt * step, commit: commit(`main ${fadesAt}`) } : null,
    /** A cap holds issues back. Once paused, the repo has closed our issues and is in draft mode. */
    filing: (['free', 'capped', 'paused'] as const)[seed % 3],
  };
}

/** What the service cannot see, from `since` on. */
export type Blindness = {
  since: number;
  refuses?: (name: string) => boolean;
  cuts?: (name: string) => boolean;
  isStopped?: boolean;
};

export const BLINDINGS = ['file', 'folder', 'link', 'cut', 'mixed', 'listing', 'stop'] as const;

/** Green runs are hidden as well as red ones. */
export function randomBlindness({ runs, beats }: History, kind: (typeof BLINDINGS)[number], seed: number): Blindness {
  const { below, chance, pick } = diceOf(seed * BLINDINGS.length + BLINDINGS.indexOf(kind));
  if (kind === 'stop') return { since: pick(beats.slice(1)), isStopped: true };
  if (kind === 'listing') {
    const { job } = pick(runs);
    const folders = [`logs/${job}/`, `pr-logs/directory/${job}/`];
    return { since: pick(beats), refuses: (name) => folders.includes(name) };
  }
  const [share, from] = [pick([0.2, 0.5, 1]), pick([0, below(runs.length)])];
  const to = chance(0.7) ? runs.length : from + below(runs.length - from) + 1;
  const { job: oneJob } = pick(runs);
  const isExposed = pick<(run: History['runs'][number]) => boolean>([
    () => true,
    ({ isGreen }) => isGreen,
    ({ isGreen }) => !isGreen,
    ({ job }) => job === oneJob,
  ]);
  const [refused, cut]: string[][] = [[], []];
  for (const { path, job, build } of runs.slice(from, to).filter((run) => isExposed(run) && chance(share))) {
    const how = kind === 'mixed' ? pick(BLINDINGS.slice(0, 4)) : kind;
    const file = pick(['artifacts/', 'build-log.txt', 'finished.json', 'prowjob.json', 'started.json']);
    if (how === 'cut') cut.push(`${path}/artifacts/junit.xml`, ...(chance(0.5) ? [`${path}/build-log.txt`] : []));
    else if (how === 'link' && path.startsWith('pr-logs')) refused.push(`pr-logs/directory/${job}/${build}.txt`);
    else refused.push(how === 'file' ? `${path}/${file}` : path);
  }
  return {
    since: 0,
    refuses: (name) => refused.some((each) => name.startsWith(each)),
    cuts: (name) => cut.includes(name),
  };
}

/** Like the project's beat, but a retry that is far off waits for the next one, so that all worlds keep one clock. */
export async function beatOnTime(project: Project) {
  const queue = recordingQueue();
  await tick(project.context, queue);
  for (let next = queue.sent.shift(); next; next = queue.sent.shift()) {
    if (next.delayMs > (next.work.kind === 'ingest' ? 0 : MINUTE)) continue;
    project.advance(Math.max(next.delayMs, SECOND));
    await perform(project.context, queue, next.work);
  }
}

/** A second passes with each write to the tracker, so that the writer need not pause. */
function slowWrites(project: Project) {
  const { forge } = project.context;
  const trackerOf = forge.tracker;
  forge.tracker = (repo) => {
    const tracker = trackerOf(repo);
    for (const method of ['create', 'edit', 'comment', 'editComment']) {
      const write = tracker[method];
      tracker[method] = (...given) => write(...given).finally(() => project.advance(SECOND));
    }
    return tracker;
  };
}

/** Lives through a history from the start, and pauses a little after each of its beats. */
export async function* replay(project: Project, history: History, blindness: Blindness = { since: Infinity }) {
  await project.reset();
  const { tracker, bucket, context } = project;
  function configure(mode: string) {
    project.configure({ mode, pr_comments: true, ...(history.filing === 'capped' && { max_open: 1 }) });
    context.config.dashboard_url = 'https://flakehound.test';
  }
  configure('file');
  slowWrites(project);
  tracker.addCommits(...history.commits);
  for (let pr = 1; pr <= MAX_PULLS; pr++) tracker.openIssue(REPO, { pull: { base: 'main' } });
  const [fading] = history.reported.map(({ name, message }) =>
    tracker.openIssue(REPO, {
      title: `[Flaky test] ${name}`,
      body: `\`\`\`\n${message}\n\`\`\``,
      labels: ['kind/flake'],
    }),
  );
  const goTo = (time: number) => project.advance(time - project.now());
  let last = 0;
  for (const at of history.beats) {
    const isBlind = at >= blindness.since;
    if (history.filing === 'paused' && at === history.beats.at(-1)) {
      for (const { number } of project.issues().slice(history.reported.length)) tracker.closeIssue(REPO, number);
      configure('draft');
    }
    const { fix } = history;
    if (fix && fix.at > last && fix.at <= at) {
      goTo(fix.at);
      tracker.closeIssue(REPO, fading.number, { commit: fix.commit });
    }
    for (const { objects } of history.runs.filter(({ startedAt }) => startedAt > last && startedAt <= at))
      bucket.put(objects.map(([name, all]) => [name, blindness.cuts?.(name) ? all.slice(0, all.length * 0.6) : all]));
    project.refuses = (name) => isBlind && Boolean(blindness.refuses?.(name));
    goTo(at);
    if (!(isBlind && blindness.isStopped)) await beatOnTime(project);
    goTo(at + 30 * MINUTE);
    last = at;
    yield at;
  }
}
