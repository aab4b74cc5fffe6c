import { TextReader, Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from '@zip.js/zip.js/lib/zip-core-native.js';
import { MINUTE, SECOND } from '../../src/model/time.js';

export type ArtifactSpec = {
  name: string;
  body: Uint8Array;
  type?: string;
  /** What the list claims, if not the truth. */
  size?: number;
  expired?: boolean;
  /** The job's log does not tell its id. */
  unlogged?: boolean;
};

export type JobSpec = {
  name: string;
  conclusion?: 'success' | 'failure' | 'cancelled' | 'skipped' | 'action_required';
  /** What the tests print. The runner's own lines are added. */
  output?: string;
  /** How each step ended, if there are several. */
  steps?: string[];
  log?: 'expired' | 'missing';
  annotations?: string[];
  artifacts?: ArtifactSpec[];
  minutes?: number;
  /** How many minutes it waits for other jobs. */
  after?: number;
  /** What it does instead where it gets no secrets. */
  withoutSecrets?: Partial<JobSpec>;
  /** Its runner vanishes in mid-step. The log is cut, unless it is missing, and only an annotation says why. */
  losesRunner?: true;
};

export type PullSpec = {
  number: number;
  /** Whose repository holds the branch. Any but the base repository's owner has a fork. */
  owner: string;
  /** If not the owner. */
  author?: string;
  association?: string;
  branch: string;
  sha: string;
  base?: string;
  closedAt?: number;
};

export type RunSpec = {
  at: number;
  jobs: JobSpec[];
  workflow?: string;
  event?: string;
  /** Makes it a `pull_request` run. */
  pull?: PullSpec;
  /** The commit that the PR is merged into. Null if the workflow checks out the head. */
  base?: string | null;
  branch?: string;
  sha?: string;
  running?: boolean;
  /** Listing its jobs answers 502, whatever the size of the page. */
  hidesJobs?: boolean;
};

export type FakeJob = JobSpec & {
  id: number;
  attempt: number;
  createdAt: number;
  startedAt: number;
  completedAt: number;
  text: string;
};
export type FakeArtifact = ArtifactSpec & { id: number; createdAt: number };
export type FakeRun = Omit<RunSpec, 'jobs'> & {
  id: number;
  workflow: string;
  event: string;
  attempt: number;
  startedAt: number;
  jobs: FakeJob[];
  artifacts: FakeArtifact[];
};

export const commit = (seed: string | number) => Buffer.from(String(seed)).toString('hex').padEnd(40, 'f').slice(0, 40);

export async function zipOf(files: Record<string, string | Uint8Array>, level = 1) {
  const zip = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false, level });
  for (const [name, body] of Object.entries(files)) {
    await zip.add(name, typeof body === 'string' ? new TextReader(body) : new Uint8ArrayReader(body));
  }
  return zip.close();
}

const LOST_RUNNER = {
  conclusion: 'failure',
  annotations: [
    'The self-hosted runner: worker-7 lost communication with the server. Verify the machine is running and has a healthy network connection.',
  ],
} satisfies Partial<JobSpec>;

/** Ids are never used twice, not even by another repository. */
let lastId = 20_000_000_000;

function logOf(run: FakeRun, job: JobSpec, startedAt: number, artifacts: FakeArtifact[]) {
  const { pull, base = commit('base') } = run;
  const step = (command: string) => [`##[group]Run ${command}`, `\u001b[36;1m${command}\u001b[0m`, '##[endgroup]'];
  const lines = [
    "Current runner version: '2.330.0'",
    ...step('actions/checkout@v5'),
    run.event === 'pull_request' && pull && base
      ? `HEAD is now at 1a2b3c4 Merge ${pull.sha} into ${base}`
      : 'HEAD is now at 1a2b3c4 Change a thing',
    ...step('make e2e'),
    ...(job.output?.trimEnd().split('\n') ?? []),
    ...(job.conclusion === 'failure' ? ['##[error]Process completed with exit code 2.'] : []),
    ...(job.conclusion === 'cancelled' ? ['##[error]The operation was canceled.'] : []),
    ...artifacts.flatMap(({ id, name, unlogged }) => [
      ...step('actions/upload-artifact@v5'),
      ...(unlogged ? [] : [`Artifact ${name} has been successfully uploaded! Artifact ID is ${id}`]),
    ]),
    'Cleaning up orphan processes',
  ];
  if (job.losesRunner) lines.splice(lines.findLastIndex((line) => line.startsWith('##[error]')));
  const stamp = new Date(startedAt).toISOString().replace('Z', '4610Z');
  // Each block of a real log opens with a BOM.
  return lines.map((line, index) => `${index % 40 === 0 ? '\ufeff' : ''}${stamp} ${line}\n`).join('');
}

/** The workflow runs of one repository, and what people do with them. */
export function createActionsState(repo: string) {
  const runs: FakeRun[] = [];
  const pulls: (PullSpec & { createdAt: number })[] = [];

  function execute(run: FakeRun, given: JobSpec) {
    const hasSecrets = run.event !== 'pull_request' || run.pull?.owner === repo.split('/')[0];
    const spec = { ...(given.losesRunner && LOST_RUNNER), ...given, ...(!hasSecrets && given.withoutSecrets) };
    const startedAt = run.startedAt + 5 * SECOND + (spec.after ?? 0) * MINUTE;
    const completedAt = startedAt + (spec.minutes ?? 10) * MINUTE;
    const artifacts = (spec.artifacts ?? []).map((each) => ({ ...each, id: ++lastId, createdAt: completedAt - 8000 }));
    run.artifacts.unshift(...artifacts);
    const times = { createdAt: run.startedAt, startedAt, completedAt };
    const text = logOf(run, spec, startedAt, artifacts);
    run.jobs.push({ conclusion: 'success', ...spec, ...times, id: ++lastId, attempt: run.attempt, text });
  }

  return {
    runs,
    pulls,
    addRun({ jobs, ...spec }: RunSpec) {
      const { pull, at } = spec;
      const defaults = { workflow: 'e2e.yml', event: pull ? 'pull_request' : 'push' };
      const run: FakeRun = { ...defaults, ...spec, id: ++lastId, attempt: 1, startedAt: at, jobs: [], artifacts: [] };
      const known = pulls.find(({ number }) => number === pull?.number);
      if (known) Object.assign(known, pull);
      else if (pull) pulls.push({ ...pull, createdAt: at - 3 * SECOND });
      for (const job of jobs) execute(run, job);
      runs.push(run);
      return run;
    },
    /** The run keeps its id and place. Jobs that are not named reappear with their old times. */
    rerun(run: FakeRun, at: number, jobs: JobSpec[]) {
      const untouched = run.jobs.filter(
        (job) => job.attempt === run.attempt && !jobs.some(({ name }) => name === job.name),
      );
      Object.assign(run, { attempt: run.attempt + 1, startedAt: at });
      if (untouched.length === 0) run.artifacts = [];
      run.jobs.push(...untouched.map((job) => ({ ...job, id: ++lastId, attempt: run.attempt, createdAt: at })));
      for (const job of jobs) execute(run, job);
      return run;
    },
  };
}

export type ActionsState = ReturnType<typeof createActionsState>;
