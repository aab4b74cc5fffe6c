import { isConnectionError } from '../group/infrastructure.js';
import { rejectedFetchCause } from '../group/rejected-fetch.js';
import type { Extraction, JobErrorKind, RunClass } from '../model/results.js';
import type { RunResult } from '../model/run.js';
import { isSuiteNode } from '../model/test.js';

const BY_RESULT: Partial<Record<RunResult, RunClass>> = {
  aborted: 'aborted',
  error: 'infrastructure',
  conflict: 'setup',
};

/** ci-operator's reasons. A clone or a build may fail by the PR's fault. */
const BY_REASON: [RunClass, RegExp][] = [
  ['infrastructure', /_(?:lease|cluster_claim|ip_pool|release|cloud_resources)$|^executing_post$/],
  ['setup', /^(?:cloning|building)_/],
];
/** `post` only gathers and tears down, so it fails a job by no fault of the code. */
const BY_PHASE = { pre: 'setup', post: 'infrastructure' } as const;

const BY_ERROR: Partial<Record<JobErrorKind, RunClass>> = {
  'image-pull': 'infrastructure',
  cluster: 'setup',
  build: 'setup',
  panic: 'tests',
  race: 'tests',
};
const OUTAGE =
  /failed to acquire|no such host|could not resolve host|\b(?:429 Too Many|50[0234] [A-Z])|rate limit|quota exceeded|Cannot connect to the Docker daemon/i;
const SETTING_UP = /install|deploy|rollout|provision|bootstrap|set.?up|helm|waiting for the condition|cluster/i;

/** In Sippy's order: aborted, infrastructure, set-up, tests. Null if it passed, or if its facts do not tell. */
export function classOfRun(result: RunResult, extraction: Extraction): RunClass | null {
  if (result !== 'failure') return BY_RESULT[result] ?? null;
  const { jobError, failedStep, failures, hasTestOutput } = extraction;
  if (jobError?.kind === 'aborted') return 'aborted';
  if (jobError?.kind === 'pod') return 'infrastructure';
  const [byReason] = BY_REASON.find(([, reasons]) => reasons.test(failedStep?.reason ?? '')) ?? [];
  if (byReason) return byReason;
  const phase = failedStep?.phase;
  if (phase) return phase === 'test' ? 'tests' : BY_PHASE[phase];

  const failed = failures.filter(({ status }) => status === 'failed');
  if (failed.length > 0)
    return failed.every(({ name }) => isSuiteNode(name) && name.includes('Before')) ? 'setup' : 'tests';
  if (!jobError) return null;
  const { kind, message } = jobError;
  if (rejectedFetchCause(message)) return 'setup';
  if (OUTAGE.test(message)) return 'infrastructure';
  if (BY_ERROR[kind] || hasTestOutput) return BY_ERROR[kind] ?? 'tests';
  // A cluster that the job has just made refuses connections by its own fault.
  if (isConnectionError(message) && /\/\/[a-z][\w.-]*\.[a-z]{2,}\//.test(message)) return 'infrastructure';
  return SETTING_UP.test(`${message} ${failedStep?.name ?? ''}`) ? 'setup' : null;
}
