/** Tugboat is an invented Kubernetes operator that backs up volumes. */
export const ORG = 'example-org';
export const NAME = 'tugboat';
export const REPO = `${ORG}/${NAME}`;
export const MODULE = `github.com/${REPO}`;
export const CHECKOUT = `/home/prow/go/src/${MODULE}`;
export const PROW_URL = 'https://prow.example.org';
export const BUCKET = 'example-org-ci-logs';

export type Spec = { container: string; text: string; labels: string[]; file: string; line: number };
export type GinkgoSuite = { framework: 'ginkgo'; title: string; folder: string; attempts: number; specs: Spec[] };
export type GoSuite = { framework: 'go'; packages: Record<string, string[]> };

export type Job = {
  name: string;
  suite: GinkgoSuite | GoSuite;
  branch: string;
  /** The version of the cluster that the job creates, if it needs one. */
  kubernetes: string | null;
  minutes: number;
};

function describe(container: string, file: string, labels: string[], texts: string[]): Spec[] {
  return texts.map((text, index) => ({ container, text, labels, file, line: 58 + index * 67 }));
}

export const E2E: GinkgoSuite = {
  framework: 'ginkgo',
  title: 'Tugboat E2E Suite',
  folder: 'test/e2e',
  attempts: 1,
  specs: [
    ...describe(
      'Backup',
      'backup_test.go',
      ['area:backup'],
      [
        'should snapshot every volume of a StatefulSet',
        'should run the freeze hook before the snapshot',
        'should resume an upload after the mover is evicted',
      ],
    ),
    ...describe(
      'Restore',
      'restore_test.go',
      ['area:restore'],
      [
        'should bring back a deleted claim with its data',
        'should wait for the snapshot before mounting the volume',
        'should grow the claim to the size of the snapshot',
      ],
    ),
    ...describe(
      'Repository',
      'repository_test.go',
      ['area:repository', 'slow'],
      ['should rotate the encryption key', 'should release its lock when the mover exits'],
    ),
  ],
};

export const INTEGRATION: GinkgoSuite = {
  framework: 'ginkgo',
  title: 'Controller Suite',
  folder: 'test/integration',
  attempts: 2,
  specs: [
    ...describe(
      'Schedule controller',
      'schedule_test.go',
      ['controller:schedule'],
      [
        'should start one backup for each tick',
        'should skip ticks while paused',
        'should record the last successful backup',
      ],
    ),
    ...describe(
      'Backup webhook',
      'webhook_test.go',
      ['webhook'],
      ['should default the repository', 'should refuse a selector that matches nothing'],
    ),
    ...describe(
      'Garbage collector',
      'collector_test.go',
      ['controller:gc'],
      ['should delete expired snapshots', 'should keep a snapshot that a restore is reading'],
    ),
  ],
};

const UPGRADE: GinkgoSuite = {
  framework: 'ginkgo',
  title: 'Upgrade Suite',
  folder: 'test/upgrade',
  attempts: 1,
  specs: describe(
    'Upgrade from the last release',
    'upgrade_test.go',
    ['upgrade'],
    [
      'should keep schedules running',
      'should convert stored v1alpha1 backups',
      'should read repositories written by the old mover',
    ],
  ),
};

const UNIT: GoSuite = {
  framework: 'go',
  packages: {
    'pkg/chunker': ['TestSplit', 'TestRollingHash'],
    'pkg/retention': ['TestKeepDaily', 'TestKeepWeekly', 'TestParsePolicy'],
    'pkg/uploader': ['TestMultipartResume', 'TestBandwidthLimit', 'TestChecksumMismatch'],
  },
};

const job = (name: string, suite: Job['suite'], minutes: number, kubernetes: string | null = null): Job => ({
  name,
  suite,
  branch: name.includes('release-0-8') ? 'release-0.8' : 'main',
  kubernetes,
  minutes,
});

export const PRESUBMITS: Job[] = [
  job('pull-tugboat-unit-main', UNIT, 5),
  job('pull-tugboat-integration-main', INTEGRATION, 11),
  job('pull-tugboat-e2e-main-1-34', E2E, 27, '1.34.2'),
  job('pull-tugboat-e2e-main-1-35', E2E, 27, '1.35.0'),
];

export const PERIODICS: (Job & { everyHours: number })[] = [
  { ...job('periodic-tugboat-integration-main', INTEGRATION, 11), everyHours: 12 },
  { ...job('periodic-tugboat-e2e-main-1-34', E2E, 27, '1.34.2'), everyHours: 12 },
  { ...job('periodic-tugboat-e2e-main-1-35', E2E, 27, '1.35.0'), everyHours: 12 },
  { ...job('periodic-tugboat-e2e-release-0-8-1-34', E2E, 25, '1.34.2'), everyHours: 12 },
  { ...job('periodic-tugboat-upgrade-main', UPGRADE, 19, '1.34.2'), everyHours: 8 },
];
