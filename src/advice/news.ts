import type { Coverage } from '../issues/coverage.js';
import type { FixOutcome } from '../issues/fix.js';
import { firstOfEach } from '../model/group-by.js';
import type { IssueLink } from '../model/issue.js';
import type { AttributedRun, Breakage, Verdict } from '../model/judgement.js';
import { shortCommit } from '../model/links.js';
import { day, listOf, minute, words } from '../model/phrases.js';
import { MIN_BREAKAGE_LENGTH } from '../model/thresholds.js';
import type { Instant } from '../model/time.js';

/** A flake that speaks for itself, with what is decided of it. Its `failures` are oldest first. */
export type NewsSubject = {
  id: string;
  repo: string;
  title: string;
  verdict: Verdict;
  breakages: Breakage[];
  coverage: Pick<Coverage, 'failuresSince' | 'wants' | 'issue'>;
  issue: IssueLink | null;
  fix: FixOutcome | null;
  failures: readonly AttributedRun[];
  /** Whether we write to its tracker. */
  isFiling: boolean;
};

/** `key` is the same whenever the same event is told. Nothing in it depends on the clock or on a row's id. */
type Event = {
  kind: 'broken' | 'filed' | 'back' | 'fixed';
  key: string[];
  at: Instant;
  headline: string;
  detail: string;
};

export type NewsItem<Subject = NewsSubject> = Event & { flake: Subject };

type Asked = { since: Instant; branch?: string | undefined };

const JOBS_NAMED = 3;

/** Jobs that one commit broke may each have a breakage, and are one piece of news. */
function beganEarlier(other: Breakage, { firstBad, since }: Breakage): boolean {
  const isOver = other.endedAt === null ? !other.isOngoing : other.endedAt <= since;
  return other.firstBad.branch === firstBad.branch && other.since < since && !isOver;
}

function brokenEvents({ id, verdict, breakages, failures }: NewsSubject, { since: start, branch }: Asked): Event[] {
  const told = breakages.filter(({ isOngoing, endedAt }) => (isOngoing ? verdict === 'broken' : endedAt !== null));
  return (
    told
      .filter((each) => (branch ?? each.firstBad.branch) === each.firstBad.branch)
      // One that is older than the record seems to begin anew each time that its first run drops out.
      .filter((each) => each.lastGood !== null || each.since >= start)
      .filter((each) => !told.some((other) => beganEarlier(other, each)))
      .map(({ firstBad, since, endedAt, jobs }) => {
        const streak = failures.filter(
          ({ run, attribution }) =>
            attribution === 'breakage' && run.branch === firstBad.branch && run.startedAt >= since,
        );
        return {
          kind: 'broken',
          key: [id, firstBad.branch ?? '', String(since)],
          // A reader may pass over what is dated before the entry that it showed last.
          at: (streak[MIN_BREAKAGE_LENGTH - 1]?.run ?? firstBad).finishedAt,
          headline: firstBad.branch ? `Broken on ${firstBad.branch}` : 'Broken',
          detail: words(
            `It began to fail run after run at ${minute(since)} UTC, in ${listOf(jobs, JOBS_NAMED)}.`,
            endedAt !== null && `It has passed again since ${minute(endedAt)} UTC.`,
          ),
        };
      })
  );
}

function filedEvent({ issue, coverage }: NewsSubject): Event | null {
  if (!issue || !coverage.issue) return null;
  // A transfer changes an issue's number, so the key has the one that it was filed under.
  const { number, createdAt } = coverage.issue.issue;
  return {
    ...{ kind: 'filed', key: [String(number), String(createdAt)], at: createdAt },
    headline: `Filed as #${issue.number}`,
    detail: issue.ours ? 'Flakehound has opened an issue for it.' : 'A person has reported it, and the runs show it.',
  };
}

const nameOfFix = ({ pull, commit }: FixOutcome): string => (pull === null ? shortCommit(commit) : `PR ${pull}`);

function backEvent({ id, issue, fix, coverage, isFiling }: NewsSubject, branch: string | undefined): Event | null {
  const { failuresSince, wants } = coverage;
  if (!issue?.recurredAt) return null;
  if (branch !== undefined && failuresSince.length > 0 && !failuresSince.some((run) => run.branch === branch))
    return null;
  // With no fix, only its time tells one return from the next, and the reopening is about to settle that.
  if (!fix && wants === 'reopening' && isFiling) return null;
  return {
    ...{ kind: 'back', key: [id, fix?.commit ?? String(issue.recurredAt)], at: issue.recurredAt, headline: 'Back' },
    detail: fix
      ? `It has failed on code that has its fix, ${nameOfFix(fix)} of ${day(fix.at)}.`
      : 'It has failed again since its issue was closed.',
  };
}

function fixedEvent({ id, fix }: NewsSubject, branch: string | undefined): Event | null {
  if (!fix?.heldAt || (branch !== undefined && !fix.branches.includes(branch))) return null;
  return {
    ...{ kind: 'fixed', key: [id, fix.commit], at: fix.heldAt, headline: 'Fixed' },
    detail: `Its fix, ${nameOfFix(fix)} of ${day(fix.at)}, has held: enough runs have passed to rule out luck.`,
  };
}

/** What has happened to these flakes since then, newest first. It decides nothing, and tells each event once. */
export function newsOf<Subject extends NewsSubject>(
  flakes: readonly Subject[],
  { since, branch }: Asked,
): NewsItem<Subject>[] {
  const items = flakes.flatMap((flake) =>
    [
      ...brokenEvents(flake, { since, branch }),
      filedEvent(flake),
      backEvent(flake, branch),
      fixedEvent(flake, branch),
    ].flatMap((event) =>
      event && event.at >= since ? { ...event, key: [flake.repo, event.kind, ...event.key], flake } : [],
    ),
  );
  return firstOfEach(items, ({ key }) => key.join()).sort((a, b) => b.at - a.at);
}
