import { type ClusterLog, lostLease, type Scene, slowSnapshot } from './cluster-logs.js';
import { CHECKOUT, E2E, INTEGRATION, type Job } from './project.js';

/** What decides whether a trouble strikes a run. */
export type Circumstances = {
  job: Job;
  hoursAgo: number;
  /** `push` and `attempt` count from 1. */
  pull: { number: number; push: number; attempt: number } | null;
};

export type Trouble = {
  /** The text of the spec, or the Go test, that it fails. Null when it ends the run before any test. */
  test: string | null;
  chance: (run: Circumstances) => number;
  /** A failed spec is tried again where the suite allows it. */
  passesOnRetry?: boolean;
  steps?: string[];
  /** What the cluster logs meanwhile, also when the spec passes. */
  logs?: (scene: Scene) => ClusterLog[];
  /** `namespace` and `suffix` differ from run to run. */
  message: (names: { namespace: string; suffix: string }) => string;
};

/** Its first push breaks a webhook spec, and its second mends that. */
export const PULL_WITH_OWN_BUG = 1462;
/** The newest PR, not yet retested: it breaks a unit test, and also meets the worst flake. */
export const PULL_WITH_BOTH = 1511;
/** From its label until about when its fix has held, every PR skips this spec but the one that mends it. */
export const QUARANTINE = { test: 'should skip ticks while paused', fixPull: 1432, fromHoursAgo: 228, toHoursAgo: 100 };

export function skipsSpec({ pull, hoursAgo }: Circumstances, spec: string): boolean {
  const { test, fixPull, fromHoursAgo, toHoursAgo } = QUARANTINE;
  return spec === test && pull !== null && pull.number !== fixPull && hoursAgo < fromHoursAgo && hoursAgo > toHoursAgo;
}

const lines = (...text: string[]): string => text.join('\n');
const isFirstTry = ({ pull }: Circumstances): boolean => pull?.attempt === 1 && pull.push === 1;

const worstFlake: Trouble = {
  test: 'should wait for the snapshot before mounting the volume',
  chance: ({ job, pull }) => {
    if (pull?.number === PULL_WITH_BOTH) return Number(job.kubernetes === '1.34.2');
    return pull ? 0.1 : 0.05;
  },
  steps: [
    'Writing a marker file to the volume',
    'Taking a backup',
    'Restoring into a new claim',
    'Waiting for the reader pod',
  ],
  logs: slowSnapshot,
  message: ({ namespace, suffix }) =>
    lines(
      'Timed out after 120.001s.',
      `The function passed to Eventually failed at ${CHECKOUT}/test/util/wait.go:88 with:`,
      `pod ${namespace}/reader-${suffix} is stuck: volume snapshot is not ready to use`,
      'Expected',
      '    <v1.PodPhase>: Pending',
      'to equal',
      '    <v1.PodPhase>: Running',
    ),
};

const onlyOnOneVersion: Trouble = {
  test: 'should grow the claim to the size of the snapshot',
  chance: ({ job, pull }) => (job.kubernetes === '1.35.0' && pull?.number !== PULL_WITH_BOTH ? 0.17 : 0),
  steps: ['Backing up a 2Gi claim', 'Restoring into a 1Gi claim', 'Waiting for the resize'],
  message: ({ namespace, suffix }) =>
    lines(
      'Timed out after 60.000s.',
      `claim ${namespace}/data-${suffix} still has the condition FileSystemResizePending`,
      'Expected',
      '    <string>: 1Gi',
      'to equal',
      '    <string>: 2Gi',
    ),
};

const fixedOnMainOnly: Trouble = {
  test: 'should release its lock when the mover exits',
  chance: ({ job, hoursAgo }) => {
    if (job.branch !== 'main') return 0.3;
    return hoursAgo > 190 ? 0.1 : 0;
  },
  steps: ['Starting a backup', 'Stopping the mover with SIGTERM', 'Listing the locks of the repository'],
  message: ({ suffix }) =>
    lines(
      'a stale lock was left in the repository',
      'Expected',
      `    <[]string | len:1, cap:1>: ["mover-${suffix}"]`,
      'to be empty',
    ),
};

const hiddenByRetries: Trouble = {
  test: 'should record the last successful backup',
  chance: () => 0.13,
  passesOnRetry: true,
  steps: ['Creating a schedule', 'Marking its backup as complete'],
  message: ({ suffix }) =>
    lines(
      'Expected success, but got an error:',
      '    <*errors.StatusError | 0xc000a1e280>: ',
      `    Operation cannot be fulfilled on backups.tugboat.example.org "nightly-${suffix}": the object has been modified; please apply your changes to the latest version and try again`,
    ),
};

const fixedAndQuiet: Trouble = {
  test: QUARANTINE.test,
  chance: ({ hoursAgo, pull }) => (hoursAgo > 215 && pull?.number !== QUARANTINE.fixPull ? 0.3 : 0),
  steps: ['Pausing the schedule', 'Advancing the clock by three ticks'],
  message: () =>
    lines(
      'Failed after 0.254s.',
      'a paused schedule started a backup',
      'Expected',
      '    <int>: 1',
      'to be zero-valued',
    ),
};

const backAfterAFix: Trouble = {
  test: 'should resume an upload after the mover is evicted',
  chance: ({ job, hoursAgo, pull }) => {
    if (job.branch !== 'main' || pull?.number === PULL_WITH_BOTH) return 0;
    return hoursAgo > 230 || hoursAgo < 60 ? 0.09 : 0;
  },
  steps: ['Starting a backup of 512Mi', 'Evicting the mover halfway', 'Waiting for the backup to complete'],
  logs: lostLease,
  message: ({ namespace, suffix }) =>
    lines(
      'Timed out after 180.000s.',
      `backup ${namespace}/large-${suffix} failed: NoSuchUpload: the multipart upload does not exist`,
      'Expected',
      '    <v1beta1.BackupPhase>: Failed',
      'to equal',
      '    <v1beta1.BackupPhase>: Complete',
    ),
};

const newSinceYesterday: Trouble = {
  test: 'TestBandwidthLimit',
  chance: (run) => Number(isFirstTry(run) && run.hoursAgo < 20 && run.hoursAgo > 5),
  message: () => 'upload finished too early: the limiter let a second burst through',
};

const breakage: Trouble = {
  test: 'should convert stored v1alpha1 backups',
  chance: ({ hoursAgo }) => Number(hoursAgo < 42),
  steps: [
    'Installing release 0.8',
    'Creating a v1alpha1 backup',
    'Upgrading to this commit',
    'Reading the backup as v1beta1',
  ],
  message: () =>
    lines(
      'Expected success, but got an error:',
      '    <*errors.StatusError | 0xc0007d4640>: ',
      '    conversion webhook for tugboat.example.org/v1alpha1, Kind=Backup failed: unknown field "spec.ttl"',
    ),
};

const registryLimit: Trouble = {
  test: null,
  chance: ({ job, hoursAgo, pull }) =>
    job.suite === E2E && pull?.number !== PULL_WITH_BOTH && hoursAgo < 130 ? 0.05 : 0,
  message: () =>
    'ERROR: failed to create cluster: failed to pull image "registry.example.org/kind/node": 429 Too Many Requests',
};

const ownBugMended: Trouble = {
  test: 'should default the repository',
  chance: ({ job, pull }) => Number(job.suite === INTEGRATION && pull?.number === PULL_WITH_OWN_BUG && pull.push === 1),
  steps: ['Creating a backup with no repository'],
  message: () =>
    lines('spec.repository was not defaulted', 'Expected', '    <string>: ', 'to equal', '    <string>: default'),
};

const ownBugOpen: Trouble = {
  test: 'TestKeepWeekly',
  chance: ({ pull }) => Number(pull?.number === PULL_WITH_BOTH),
  message: () => 'kept 3 weekly snapshots, want 4: the week that starts on Sunday was dropped',
};

export const TROUBLES: Trouble[] = [
  worstFlake,
  onlyOnOneVersion,
  fixedOnMainOnly,
  hiddenByRetries,
  fixedAndQuiet,
  backAfterAFix,
  newSinceYesterday,
  breakage,
  registryLimit,
  ownBugMended,
  ownBugOpen,
];
