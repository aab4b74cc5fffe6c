import type { FailureInput } from '../model/flake.js';
import type { FailureDetails, FailureStatus } from '../model/results.js';
import { suiteWithoutVersion } from '../model/test.js';
import { SECOND } from '../model/time.js';
import { bucketsOf } from './buckets.js';
import { causeWords, type Fingerprint, sharedFingerprint } from './fingerprint.js';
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

/** Whether a test that failed in its own manner did so during the outage. With no times, the report's order tells. */
function duringOutage(all: Casualty[], alike: Casualty[]): (casualty: Casualty, index: number) => boolean {
  const [first, last] = [alike[0], alike.at(-1)].map((casualty) => all.indexOf(casualty as Casualty));
  const starts = alike.flatMap(({ failure }) => failure.details?.startedAt ?? failure.details?.failedAt ?? []);
  const ends = alike.flatMap(({ failure }) => failure.details?.failedAt ?? []);
  const from = starts.reduce((a, b) => Math.min(a, b), Infinity) - HANDOVER;
  const until = ends.reduce((a, b) => Math.max(a, b), -Infinity) + HANDOVER;
  return ({ failure: { details } }, index) => {
    if (!details?.failedAt || ends.length === 0) return index > (first ?? 0) && index < (last ?? 0);
    return details.failedAt >= from && (details.startedAt ?? details.failedAt) <= until;
  };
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
  const crowded = new Set(crowds.flatMap(([, each]) => each));
  const isDuring = duringOutage(casualties, alike);
  const members = new Set(alike);
  return casualties
    .filter((casualty, index) => members.has(casualty) || crowded.has(casualty) || isDuring(casualty, index))
    .map((casualty) => [casualty, manner]);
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
