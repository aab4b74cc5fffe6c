import { coveringIssue } from '../issues/adoption/index.js';
import type { Coverage } from '../issues/coverage.js';
import type { Stage } from '../issues/stage.js';
import type { Gap } from '../judge/completeness.js';
import { hasGoneQuiet } from '../judge/progress.js';
import { isBehind } from '../judge/watch.js';
import type { Answer } from '../model/answer.js';
import type { Quoted } from '../model/flake.js';
import { groupBy } from '../model/group-by.js';
import type { IssueCitation } from '../model/issue.js';
import type { Judgement } from '../model/judgement.js';
import { isFailing } from '../model/judgement.js';
import { day, minute, times } from '../model/phrases.js';
import { WINDOW } from '../model/thresholds.js';
import type { Instant } from '../model/time.js';
import type { KnownFlake } from './check.js';
import type { FlakeNote, Text } from './document.js';
import { joined, text } from './document.js';
import type { Answered } from './doubts.js';
import { answered, describeGaps } from './doubts.js';
import type { TestIssue } from './flake-issues.js';

/** `unknown`: it would be quiet or unseen, but runs that may have failed were not read. */
export const AUDIT_STATUSES = ['failing', 'unknown', 'quiet', 'skipped', 'unseen'] as const;
export type AuditStatus = (typeof AUDIT_STATUSES)[number];

/** Counting stops here: by then any flake that was worth an issue would have shown. */
export const MAX_PASSES_COUNTED = 2000;

/** A flake that an issue may be about. */
export type AuditedFlake = KnownFlake &
  Quoted &
  Pick<Judgement, 'occurrences'> & {
    testIds: number[];
    coverage: Pick<Coverage, 'wants'>;
    company: { lead: { id: string } | null };
  };

/** An issue, and what it is about. */
export type IssueCase = TestIssue & {
  /** The flakes that it reports. */
  covered: AuditedFlake[];
  /** Those that its status goes by. They may be other failures of the tests that it names. */
  flakes: AuditedFlake[];
  testIds: number[];
};

/** What the runs have done with a case's tests, and which of those runs we lack. */
export type Activity = { passes: number; lastRanAt: Instant | null; skippedSince: Instant | null; gaps: Gap[] };

export type AuditedIssue = IssueCitation & {
  status: AuditStatus;
  why: Text;
  tests: string[];
  flakeIds: string[];
  lastFailedAt: Instant | null;
  passes: number;
};

/** The answer is "cannot tell" if that is any issue's status, or if our copy of the issues is behind. */
export type Audit = Answered & {
  repo: string;
  syncedAt: Instant;
  notes: string[];
  issues: AuditedIssue[];
  /** Each is a set of open issues that seem to report the same thing, oldest first. */
  duplicates: { numbers: number[]; reason: string }[];
  unreported: (FlakeNote & { stage: Stage; reason: string })[];
};

const unique = <Item>(items: Item[]): Item[] => [...new Set(items)];

/** `linked` are the ids of the flakes that the sync gave to the issue. It leaves suspects and resolved ones alone. */
export function caseOf(found: TestIssue, linked: string[], candidates: AuditedFlake[]): IssueCase {
  const named = new Set(found.tests.map(({ id }) => id));
  const failsNamed = ({ testIds }: AuditedFlake): boolean => testIds.some((id) => named.has(id));
  const isCovered = (flake: AuditedFlake): boolean =>
    Boolean(coveringIssue({ ...flake, judgement: flake }, [found.issue]));
  const isLinked = ({ id, company }: AuditedFlake): boolean =>
    linked.includes(id) || linked.includes(company.lead?.id ?? '');
  const near = named.size > 0 ? candidates.filter(failsNamed) : linked.length > 0 ? [] : candidates;
  const covered = unique([...candidates.filter(isLinked), ...near.filter(isCovered)]);
  // A suspect may be a PR's own bug, so it speaks only when nothing better does.
  const proven = (flakes: AuditedFlake[]): AuditedFlake[] => flakes.filter(({ verdict }) => verdict !== 'suspect');
  const flakes = [proven(covered), named.size > 0 ? proven(near) : [], covered].find((each) => each.length > 0) ?? [];
  return {
    ...found,
    covered,
    flakes,
    testIds: named.size > 0 ? [...named] : unique(flakes.flatMap(({ testIds }) => testIds)),
  };
}

/** Of the flakes that have failed through no PR's own fault, the one that did so last. */
export function lastToFail({ flakes }: IssueCase): AuditedFlake | undefined {
  const failedAt = ({ progress }: AuditedFlake): Instant => progress.lastFailedAt ?? 0;
  return flakes.filter((flake) => failedAt(flake) > 0).sort((a, b) => failedAt(b) - failedAt(a))[0];
}

/** The audit never advises against the sync, which keeps its own issues open, and files, until a flake is resolved. */
function isQuiet(flake: AuditedFlake, { issue, covered }: IssueCase, now: Instant): Answer {
  const isWanted = issue.openedFor !== null || (flake.coverage.wants !== null && !covered.includes(flake));
  return isWanted && isFailing(flake.verdict) ? 'no' : hasGoneQuiet(flake, now);
}

export function statusOf(
  found: IssueCase,
  activity: Activity,
  now: Instant,
): Pick<AuditedIssue, 'status' | 'why' | 'lastFailedAt' | 'passes'> {
  const { flakes, testIds } = found;
  const { lastRanAt, skippedSince, gaps } = activity;
  const { lastFailedAt = null, passes = activity.passes } = lastToFail(found)?.progress ?? {};
  const as = (status: AuditStatus, why: Text): ReturnType<typeof statusOf> => ({ status, why, lastFailedAt, passes });
  const unlessGaps = (status: AuditStatus, why: string): ReturnType<typeof statusOf> =>
    gaps.length > 0 ? as('unknown', joined(' ', [why, ...describeGaps(gaps).slice(0, 2)])) : as(status, why);

  if (skippedSince !== null && skippedSince > (lastFailedAt ?? 0))
    return as('skipped', `Its test has been skipped since ${day(skippedSince)}.`);
  const lastKnownAt = Math.max(lastRanAt ?? 0, ...flakes.map(({ lastExecuted }) => lastExecuted));
  if (lastKnownAt === 0)
    return unlessGaps(
      'unseen',
      testIds.length > 0 ? 'No run has executed its test.' : 'No run knows its test or its error.',
    );
  if (now - lastKnownAt > WINDOW)
    return unlessGaps('unseen', `Its test last ran on ${day(lastKnownAt)}, and may have been renamed or removed.`);

  const often = `${passes >= MAX_PASSES_COUNTED ? 'at least ' : ''}${times(passes)}`;
  if (lastFailedAt === null) return unlessGaps('quiet', `Its test has passed ${often}, with no failure on record.`);
  const failed = `It last failed on ${day(lastFailedAt)}`;
  const answers = flakes
    .filter(({ progress }) => progress.lastFailedAt !== null)
    .map((flake) => isQuiet(flake, found, now));
  if (answers.includes('no'))
    return as('failing', passes > 0 ? `${failed}, and has passed only ${often} since.` : `${failed}.`);
  const passed = `${failed}, and has passed ${often} since.`;
  if (answers.includes('unknown') && gaps.length === 0)
    return as('unknown', `${passed} Some runs of its jobs have not been read.`);
  return unlessGaps('quiet', passed);
}

/** `error` is why the last sync failed, if it did. */
export function concludeAudit(
  issues: Pick<AuditedIssue, 'number' | 'status' | 'why'>[],
  { syncedAt, error }: { syncedAt: Instant; error: string | null },
  now: Instant,
): Answered & Pick<Audit, 'notes'> {
  const doubts = issues.flatMap(({ number, status, why }) => (status === 'unknown' ? [text`#${number}: ${why}`] : []));
  if (isBehind({ listedUntil: syncedAt, owedSince: error === null ? null : syncedAt }, now)) {
    const behind = `Cannot tell which issues are open now. They have not been read since ${minute(syncedAt)} UTC.`;
    return { ...answered(false, [behind, ...doubts]), notes: [behind] };
  }
  const notes = error === null ? [] : ['The last sync with the tracker failed, so its issues may have changed since.'];
  return { ...answered(false, doubts), notes };
}

/** One test with two different errors is two flakes, so the test alone counts only where no flake tells them apart. */
export function duplicatesAmong(cases: IssueCase[]): Audit['duplicates'] {
  const claims = cases.flatMap(({ issue: { number }, covered, tests }) => {
    if (covered.length > 0)
      return unique(covered.map(({ id, company }) => company.lead?.id ?? id)).map((key) => ({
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
