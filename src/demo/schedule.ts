import { hexOf, roll } from './dice.js';
import { type Job, PERIODICS, PRESUBMITS } from './project.js';
import {
  type Circumstances,
  PULL_WITH_BOTH,
  PULL_WITH_OWN_BUG,
  skipsSpec,
  TROUBLES,
  type Trouble,
} from './troubles.js';

export type PlannedRun = Circumstances & {
  /** Tells runs apart whatever the time is now, and so seeds their details. */
  key: string;
  base: string;
  head: string | null;
  aborted: boolean;
  troubles: Trouble[];
};

/** Just under 13 days, so that every run is inside a window of 14 UTC days at any time of day. */
const HISTORY_HOURS = 310;
const HOURS_BETWEEN_MERGES = { main: 7, release: 120 };
const HOURS_TO_RETEST = 0.8;
const MOST_ATTEMPTS = 3;

const OLDER_PULLS = 33;
const RECENT_PULLS = [
  { number: 1505, hoursAgo: 17.5 },
  { number: 1507, hoursAgo: 9.2 },
  { number: 1509, hoursAgo: 4.4 },
  { number: PULL_WITH_BOTH, hoursAgo: 0.7 },
];

function baseAt(branch: string, hoursAgo: number): string {
  const interval = branch === 'main' ? HOURS_BETWEEN_MERGES.main : HOURS_BETWEEN_MERGES.release;
  return hexOf('commit', branch, Math.floor(hoursAgo / interval));
}

function runsTest({ suite }: Job, test: string): boolean {
  if (suite.framework === 'go') return Object.values(suite.packages).flat().includes(test);
  return suite.specs.some(({ text }) => text === test);
}

/** A retest is luckier than chance: three flakes in a row would read as the PR's own bug, and blur the stories. */
function strikes(trouble: Trouble, run: Circumstances, key: string): boolean {
  if (trouble.test !== null && (!runsTest(run.job, trouble.test) || skipsSpec(run, trouble.test))) return false;
  const chance = trouble.chance(run);
  const isRetest = run.pull !== null && run.pull.attempt > 1;
  return roll(key, trouble.test ?? '') < (isRetest ? chance ** 2 : chance);
}

function plan(run: Circumstances, base: string): PlannedRun {
  const { job, pull, hoursAgo } = run;
  const key = [job.name, ...(pull ? [pull.number, pull.push, pull.attempt] : [hoursAgo])].join('/');
  const struck = TROUBLES.filter((trouble) => strikes(trouble, run, key));
  const fatal = struck.find(({ test }) => test === null);
  const head = pull && hexOf('head', pull.number, pull.push);
  return { ...run, key, base, head, aborted: false, troubles: fatal ? [fatal] : struck };
}

export function hasFailed({ troubles }: PlannedRun): boolean {
  return troubles.some(({ passesOnRetry }) => !passesOnRetry);
}

/** One push's run of a job, and the retests that its author asks for while it fails. */
function attemptsOf(job: Job, number: number, push: number, pushedHoursAgo: number): PlannedRun[] {
  const runs: PlannedRun[] = [];
  for (let attempt = 1; attempt <= MOST_ATTEMPTS; attempt++) {
    const hoursAgo = pushedHoursAgo - (attempt - 1) * HOURS_TO_RETEST;
    if (hoursAgo * 60 < job.minutes) break;
    const run = plan({ job, hoursAgo, pull: { number, push, attempt } }, baseAt(job.branch, pushedHoursAgo));
    runs.push(run);
    if (!hasFailed(run)) break;
  }
  return runs;
}

function runsOfPull({ number, hoursAgo }: { number: number; hoursAgo: number }): PlannedRun[] {
  const pushed = (push: number, at: number): PlannedRun[] =>
    PRESUBMITS.flatMap((job) => attemptsOf(job, number, push, at));
  if (number === PULL_WITH_OWN_BUG) return [...pushed(1, hoursAgo), ...pushed(2, hoursAgo - 4)];
  if (number % 16 !== 0) return pushed(1, hoursAgo);
  // A second push within minutes aborts the runs of the first.
  const aborted = pushed(1, hoursAgo)
    .filter(({ pull }) => pull?.attempt === 1)
    .map((run) => ({ ...run, aborted: true, troubles: [] }));
  return [...aborted, ...pushed(2, hoursAgo - 0.1)];
}

function pulls(): { number: number; hoursAgo: number }[] {
  const spacing = (HISTORY_HOURS - 30) / OLDER_PULLS;
  const older = Array.from({ length: OLDER_PULLS }, (_, index) => ({
    number: 1402 + index * 3,
    hoursAgo: HISTORY_HOURS - spacing * (index + roll('pull', index)),
  }));
  return [...older, ...RECENT_PULLS];
}

function periodicRuns(): PlannedRun[] {
  return PERIODICS.flatMap((job, index) =>
    Array.from({ length: Math.floor(HISTORY_HOURS / job.everyHours) + 1 }, (_, tick) => {
      const hoursAgo = 2.4 - index * 0.5 + tick * job.everyHours;
      return plan({ job, hoursAgo, pull: null }, baseAt(job.branch, hoursAgo));
    }),
  );
}

/** Every run of the history, oldest first. */
export function plannedRuns(): PlannedRun[] {
  return [...periodicRuns(), ...pulls().flatMap(runsOfPull)].sort((a, b) => b.hoursAgo - a.hoursAgo);
}
