import { type Instant, MINUTE, SECOND } from '../model/time.js';
import { hexOf, roll } from './dice.js';
import { ginkgoOutput } from './ginkgo-output.js';
import { goOutput } from './go-output.js';
import { BUCKET, NAME, ORG, PROW_URL, REPO } from './project.js';
import { hasFailed, type PlannedRun } from './schedule.js';

export type BucketFile = [path: string, content: string];

const BUILD_ID_EPOCH = 1288834974657n;
const STATES = {
  success: 'Job succeeded.',
  failure: 'Job failed.',
  aborted: 'Aborted by trigger plugin.',
};

/** Prow's ids hold the time of creation above 22 bits that tell apart the runs of one millisecond. */
function buildIdOf(run: PlannedRun, startedAt: Instant): string {
  return String(((BigInt(startedAt) - BUILD_ID_EPOCH) << 22n) + BigInt(Math.floor(roll(run.key, 'id') * 2 ** 22)));
}

function setUpLog({ job }: PlannedRun): string[] {
  if (!job.kubernetes) return ['+ make test'];
  return ['+ make test-cluster', 'Creating cluster "tugboat" ...', ` • Ensuring node image (v${job.kubernetes})  ...`];
}

/** The files that the test container leaves, by their path in the run's folder. */
function outputOf(run: PlannedRun, startedAt: Instant): BucketFile[] {
  const logOf = (...lines: string[]): BucketFile => ['build-log.txt', `${[...setUpLog(run), ...lines].join('\n')}\n`];
  if (run.aborted) return [logOf()];
  const fatal = run.troubles.find(({ test }) => test === null);
  if (fatal)
    return [logOf(fatal.message({ namespace: '', suffix: '' }), 'make: *** [Makefile:88: test-cluster] Error 1')];
  const { suite, minutes } = run.job;
  const { log, junit, clusterLogs } =
    suite.framework === 'go'
      ? { ...goOutput(suite, run), clusterLogs: [] }
      : ginkgoOutput(suite, run, startedAt + minutes * MINUTE * 0.2);
  const ending = hasFailed(run) ? ['make: *** [Makefile:64: test] Error 1'] : [];
  return [logOf(log, ...ending), ['artifacts/junit.xml', junit], ...clusterLogs];
}

function metadataOf(run: PlannedRun, build: string, url: string, startedAt: Instant): BucketFile[] {
  const { job, pull, base, head } = run;
  const endedEarly = run.aborted || run.troubles.some(({ test }) => test === null);
  const finishedAt = startedAt + (endedEarly ? 3 : job.minutes * (0.95 + 0.1 * roll(run.key, 'minutes'))) * MINUTE;
  const outcome = hasFailed(run) ? 'failure' : 'success';
  const state = run.aborted ? 'aborted' : outcome;
  const ref = { org: ORG, repo: NAME, base_ref: job.branch };
  const spec = pull
    ? {
        type: 'presubmit',
        refs: { ...ref, base_sha: base, pulls: [{ number: pull.number, sha: head }] },
        context: job.name,
        rerun_command: `/test ${job.name}`,
      }
    : { type: 'periodic', extra_refs: [ref] };
  const prowJob = {
    kind: 'ProwJob',
    apiVersion: 'prow.k8s.io/v1',
    spec: { job: job.name, ...spec },
    status: {
      startTime: new Date(startedAt).toISOString(),
      completionTime: new Date(finishedAt).toISOString(),
      state,
      description: STATES[state],
      url,
      build_id: build,
    },
  };
  const started = {
    timestamp: Math.floor(startedAt / SECOND),
    pull: pull ? String(pull.number) : undefined,
    repos: { [REPO]: pull ? `${job.branch}:${base},${pull.number}:${head}` : job.branch },
    'repo-commit': head ? hexOf('merge', base, head) : base,
  };
  const finished = {
    timestamp: Math.floor(finishedAt / SECOND),
    passed: state === 'success',
    result: state.toUpperCase(),
    revision: head ?? job.branch,
  };
  return [
    ['prowjob.json', JSON.stringify(prowJob)],
    ['started.json', JSON.stringify(started)],
    ['finished.json', JSON.stringify(finished)],
  ];
}

/** A run's Spyglass URL, and the objects that Prow leaves for it in the bucket. */
export function prowFiles(run: PlannedRun, startedAt: Instant): { url: string; objects: BucketFile[] } {
  const { job, pull } = run;
  const build = buildIdOf(run, startedAt);
  const folder = pull ? `pr-logs/pull/${ORG}_${NAME}/${pull.number}/${job.name}/${build}` : `logs/${job.name}/${build}`;
  const url = `${PROW_URL}/view/gs/${BUCKET}/${folder}`;
  const objects = [...outputOf(run, startedAt), ...metadataOf(run, build, url, startedAt)].map(
    ([name, content]): BucketFile => [`${folder}/${name}`, content],
  );
  if (pull) objects.push([`pr-logs/directory/${job.name}/${build}.txt`, `gs://${BUCKET}/${folder}`]);
  return { url, objects };
}
