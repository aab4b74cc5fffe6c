import type { FailureInput } from '../model/flake.js';
import type { FailureDetails, FailureStatus } from '../model/results.js';
import { suiteWithoutVersion } from '../model/test.js';
import { SECOND } from '../model/time.js';
import { bucketsOf } from './buckets.js';
import { causeWords } from './causes.js';
import { type Fingerprint, sharedFingerprint } from './fingerprint.js';
import { isConnectionError, UNREACHABLE_API } from './infrastructure.js';
import type { Symptom } from './symptom.js';

/** A failure with what its run shows besides, where that is known. */
export type RunFailure = FailureInput & {
  status?: FailureStatus;
  details?: Pick<FailureDetails, 'startedAt' | 'failedAt'> | null;
};

export type Casualty = { failure: RunFailure; symptom: Symptom; fingerprint: Fingerprint };

/** This many tests of one suite do not fail the same way in one run by chance. */
const MANY_ALIKE = 5;
/** Nor do this many fail at all. */
const MANY = 10;
const MANY_BYSTANDERS = 3;
/** The test that was running when the cluster died fails just before the next one starts. */
const HANDOVER = 5 * SECOND;

/** How a test failed, without which test it was. */
function mannerOf({ failure, symptom, fingerprint }: Casualty): string {
  if (fingerprint.test === null && fingerprint.cause !== null) return fingerprint.cause;
  const text = symptom.crash?.text ?? symptom.error ?? symptom.note;
  const isSpec = failure.name?.includes(' ');
  if (isSpec && isConnectionError(text)) return UNREACHABLE_API;
  if (fingerprint.cause !== null) return fingerprint.cause;
  // The cases of a table share their assertions, and say nothing about other tables.
  const table = isSpec ? '' : failure.name?.split('/', 1)[0];
  const { type, relation } = fingerprint.assertion ?? {};
  return ['many:', table, ...causeWords(text), type, relation].filter(Boolean).join(' ');
}

/**
 * The tests that failed in their own manner during an outage. One or two are left alone, since tests go on having
 * their own flakes, except for the one that was waiting for something when the outage began.
 */
function bystanders(all: Casualty[], alike: ReadonlySet<Casualty>): Casualty[] {
  const first = all.findIndex((casualty) => alike.has(casualty));
  const during = all.slice(first).filter((casualty) => !alike.has(casualty));
  const before = all[first - 1];
  const gap = (all[first]?.failure.details?.startedAt ?? Infinity) - (before?.failure.details?.failedAt ?? -Infinity);
  const wasWaiting = before && gap <= HANDOVER && before.symptom.polled && !all[first]?.symptom.polled;
  return [...(wasWaiting ? [before] : []), ...(during.length >= MANY_BYSTANDERS ? during : [])];
}

function causesInSuite(suite: string, casualties: Casualty[]): [Casualty, string][] {
  const manners = [...bucketsOf(casualties, mannerOf)].sort(
    ([a, x], [b, y]) => y.length - x.length || (a < b ? -1 : 1),
  );
  const crowds = manners.filter(([, alike]) => alike.length >= MANY_ALIKE);
  const [manner = '', alike = []] = manners[0] ?? [];
  if (casualties.length < MANY)
    return crowds.flatMap(([cause, each]) => each.map((one): [Casualty, string] => [one, cause]));

  // A bare assertion leads only by chance when tests fail in many manners.
  const leads = alike.length >= casualties.length / (manner.startsWith('many:') ? 2 : 4);
  if (!leads) {
    const unexplained = casualties.filter(({ fingerprint }) => fingerprint.test !== null);
    return unexplained.map((casualty) => [casualty, `many in ${suite}`]);
  }
  const felled = new Set([...alike, ...crowds.flatMap(([, each]) => each)]);
  return [...felled, ...bystanders(casualties, felled)].map((casualty) => [casualty, manner]);
}

/**
 * The fingerprints that replace those of tests which failed in one run from one cause, such as a dead cluster.
 * They name no test and no run, so the same outage in another run is the same flake.
 */
export function massFingerprints(casualties: readonly Casualty[]): Map<Casualty, Fingerprint> {
  if (casualties.length < MANY_ALIKE) return new Map();
  const suites = bucketsOf(casualties, ({ failure }) => suiteWithoutVersion(failure.suite ?? ''));
  const causes = [...suites].flatMap(([suite, each]) => causesInSuite(suite, each));
  return new Map(causes.map(([casualty, cause]) => [casualty, sharedFingerprint('test', cause)]));
}
