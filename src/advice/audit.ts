import { findCoveringIssue } from '../issues/adoption/index.js';
import { groupBy } from '../judge/execution.js';
import type { FailureInput } from '../model/flake.js';
import type { IssueCitation } from '../model/issue.js';
import type { Judgement } from '../model/judgement.js';
import { count, day } from '../model/phrases.js';
import type { Instant } from '../model/time.js';
import type { FlakeIssue } from './flake-issues.js';
import type { FlakeNote } from './flake-note.js';
import { hasGoneQuiet } from './quiet.js';
import { ACTIVE_FOR } from './skips.js';

export const AUDIT_STATUSES = ['failing', 'quiet', 'skipped', 'unseen'] as const;
export type AuditStatus = (typeof AUDIT_STATUSES)[number];

/** Counting stops here: by then any flake that was worth an issue would have shown. */
export const MAX_PASSES_COUNTED = 2000;

/** A flake that an issue may be about, with its latest failures. */
export type Suspected = {
  id: string;
  title: string;
  judgement: Judgement;
  failures: (FailureInput & { testId: number | null; job: string })[];
};

/** An open issue, and what it is about. */
export type Case = FlakeIssue & {
  /** The flakes that it reports. */
  covered: Suspected[];
  /** The ones that its status goes by. */
  flakes: Suspected[];
  testIds: number[];
  /** The jobs that failed with no test to blame. */
  jobs: string[];
  lastFailedAt: Instant | null;
};

/** What the runs have done with a case's tests since its last failure. */
export type Activity = { passes: number; lastRanAt: Instant | null; skippedSince: Instant | null };

export type AuditedIssue = IssueCitation & {
  status: AuditStatus;
  reason: string;
  tests: string[];
  flakeIds: string[];
  lastFailedAt: Instant | null;
  passes: number;
};

export type Audit = {
  repo: string;
  syncedAt: Instant;
  notes: string[];
  issues: AuditedIssue[];
  /** Each is a set of open issues that seem to report the same thing, oldest first. */
  duplicates: { numbers: number[]; reason: string }[];
  unreported: (FlakeNote & { reason: string })[];
};

const unique = <Item>(items: Item[]): Item[] => [...new Set(items)];

function lastFailureOf({ judgement }: Suspected): Instant[] {
  return judgement.occurrences
    .filter(({ blamedOnPull }) => !blamedOnPull)
    .slice(0, 1)
    .map(({ run }) => run.startedAt);
}

/** `linked` are the ids of the flakes that the sync gave to the issue. It leaves suspects and resolved ones alone. */
export function caseOf(found: FlakeIssue, linked: string[], candidates: Suspected[]): Case {
  const named = new Set(found.tests.map(({ id }) => id));
  const failsNamed = ({ failures }: Suspected): boolean =>
    failures.some(({ testId }) => testId !== null && named.has(testId));
  const isCovered = ({ failures, judgement }: Suspected): boolean =>
    findCoveringIssue({ failures, runs: judgement.occurrences.map(({ run }) => run) }, [found.issue]) !== null;
  const near = named.size > 0 ? candidates.filter(failsNamed) : linked.length > 0 ? [] : candidates;
  const covered = unique([...candidates.filter(({ id }) => linked.includes(id)), ...near.filter(isCovered)]);
  // A suspect may be a PR's own bug, so it speaks only when nothing better does.
  const proven = (flakes: Suspected[]): Suspected[] =>
    flakes.filter(({ judgement }) => judgement.verdict !== 'suspect');
  const flakes = [proven(covered), named.size > 0 ? proven(near) : [], covered].find((each) => each.length > 0) ?? [];
  const failures = flakes.flatMap((flake) => flake.failures);
  const times = flakes.flatMap(lastFailureOf);
  return {
    ...{ ...found, covered, flakes },
    testIds: named.size > 0 ? [...named] : unique(failures.flatMap(({ testId }) => testId ?? [])),
    jobs: unique(failures.filter(({ testId }) => testId === null).map(({ job }) => job)),
    lastFailedAt: times.length > 0 ? Math.max(...times) : null,
  };
}

export function statusOf(
  { flakes, testIds, jobs, lastFailedAt }: Case,
  { passes, lastRanAt, skippedSince }: Activity,
  now: Instant,
): { status: AuditStatus; reason: string } {
  if (skippedSince !== null && skippedSince > (lastFailedAt ?? 0)) {
    return { status: 'skipped', reason: `Its test has been skipped since ${day(skippedSince)}.` };
  }
  const lastKnownAt = Math.max(lastRanAt ?? 0, lastFailedAt ?? 0);
  if (lastKnownAt === 0) {
    const what =
      testIds.length + jobs.length > 0 ? 'No run has executed its test.' : 'No run knows its test or its error.';
    return { status: 'unseen', reason: what };
  }
  if (now - lastKnownAt > ACTIVE_FOR) {
    return {
      status: 'unseen',
      reason: `Its test last ran on ${day(lastKnownAt)}, and may have been renamed or removed.`,
    };
  }
  const times = `${passes >= MAX_PASSES_COUNTED ? 'at least ' : ''}${count(passes, 'time')}`;
  if (lastFailedAt === null)
    return { status: 'quiet', reason: `Its test has passed ${times}, with no failure on record.` };
  const failed = `It last failed on ${day(lastFailedAt)}`;
  if (flakes.every(({ judgement }) => hasGoneQuiet({ ...judgement, lastSeen: lastFailedAt }, passes, now))) {
    return { status: 'quiet', reason: `${failed}, and has passed ${times} since.` };
  }
  return { status: 'failing', reason: passes > 0 ? `${failed}, and has passed only ${times} since.` : `${failed}.` };
}

/** One test with two different errors is two flakes, so the test alone counts only where no flake tells them apart. */
export function duplicatesAmong(cases: Case[], leads: ReadonlyMap<string, string>): Audit['duplicates'] {
  const claims = cases.flatMap(({ issue: { number }, covered, tests }) => {
    if (covered.length > 0)
      return unique(covered.map(({ id }) => leads.get(id) ?? id)).map((key) => ({
        number,
        key,
        reason: 'They report the same failure.',
      }));
    const key = tests
      .map(({ name }) => name)
      .sort()
      .join('\n');
    return key === '' ? [] : [{ number, key, reason: 'They name the same test.' }];
  });
  const sets = [...groupBy(claims, ({ key }) => key).values()].flatMap((same) => {
    const numbers = same.map(({ number }) => number).sort((a, b) => a - b);
    return same[0] && numbers.length > 1 ? { numbers, reason: same[0].reason } : [];
  });
  return [...new Map(sets.map((set) => [set.numbers.join(), set])).values()];
}
