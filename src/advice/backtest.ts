import type { IssueCitation, MirroredIssue } from '../model/issue.js';
import { count, day, duration, minute, words } from '../model/phrases.js';
import { DAY, type Instant, MINUTE } from '../model/time.js';
import type { IssueCase } from './audit.js';
import { citation } from './audit-document.js';
import type { AdviceDocument } from './document.js';
import { flakeLink, historyLink, listing, text } from './document.js';

/** How a flake fared when its history was judged again, a run at a time. */
export type Replayed = { id: string; title: string; firstSeen: Instant } & (
  | { openedAt: Instant; lead: string | null }
  /** `reason` is why it still deserved no issue when it came closest. */
  | { openedAt: null; reason: string }
);

export type Backtest = {
  repo: string;
  since: Instant;
  until: Instant;
  /** People's issues that the bot would have opened too. `minutesSooner` is negative where they were quicker. */
  caught: (IssueCitation & { createdAt: Instant; flakeId: string; openedAt: Instant; minutesSooner: number })[];
  missed: (IssueCitation & { createdAt: Instant; flakeId: string | null; reason: string })[];
  /** What it would have opened that nobody did. */
  extra: { id: string; title: string; openedAt: Instant }[];
  medianMinutesSooner: number | null;
  /** Where the result knows more than the bot would have, or leaves something out. */
  caveats: string[];
};

export const CAVEATS = [
  'Each verdict goes only by the runs that had finished by then. Hindsight enters twice: failures are grouped into flakes as they are today, and issues are matched by their present text.',
  'The caps on open and daily issues are not applied, and a flake that first shared an issue is not followed further.',
  'The history begins with the first stored run, so an early issue may rest on failures that the bot never saw.',
];

type Opened = Extract<Replayed, { openedAt: Instant }>;
const wasOpened = (flake: Replayed): flake is Opened => flake.openedAt !== null;

type Evidence = Pick<Backtest, 'repo' | 'since' | 'until' | 'caveats'> & {
  /** People's issues that were open at some time in the period. */
  cases: IssueCase[];
  replayed: Replayed[];
  cite: (issue: MirroredIssue) => IssueCitation;
};

export function buildBacktest({ cases, replayed, cite, ...scope }: Evidence): Backtest {
  const byId = new Map(replayed.map((flake) => [flake.id, flake]));
  const result: Backtest = { ...scope, caught: [], missed: [], extra: [], medianMinutesSooner: null };
  const reported = new Set<string>();
  for (const { issue, covered, tests } of cases) {
    const { createdAt, closedAt } = issue;
    // An issue that was closed before a flake began is about an earlier one.
    const flakes = covered
      .flatMap(({ id }) => byId.get(id) ?? [])
      .filter(({ firstSeen }) => firstSeen <= (closedAt ?? scope.until));
    const opened = flakes.filter(wasOpened).sort((a, b) => a.openedAt - b.openedAt);
    for (const { id, lead } of opened) reported.add(lead ?? id);
    if (createdAt < scope.since) continue;
    const [first] = opened;
    const [closest] = flakes.filter((flake) => !wasOpened(flake));
    if (first) {
      const minutesSooner = Math.round((createdAt - first.openedAt) / MINUTE);
      result.caught.push({ ...cite(issue), createdAt, flakeId: first.id, openedAt: first.openedAt, minutesSooner });
    } else {
      const unseen =
        tests.length > 0 ? 'No stored run failed its test in that way.' : 'No run knows its test or its error.';
      result.missed.push({
        ...cite(issue),
        createdAt,
        flakeId: closest?.id ?? null,
        reason: closest?.reason ?? unseen,
      });
    }
  }
  result.extra = replayed
    .filter(wasOpened)
    .filter(({ id, lead }) => lead === null && !reported.has(id))
    .map(({ id, title, openedAt }) => ({ id, title, openedAt }))
    .sort((a, b) => a.openedAt - b.openedAt);
  const leads = result.caught.map(({ minutesSooner }) => minutesSooner).sort((a, b) => a - b);
  return { ...result, medianMinutesSooner: leads[Math.floor((leads.length - 1) / 2)] ?? null };
}

function howMuchSooner(minutes: number): string {
  const gap = Math.abs(minutes);
  return `${gap >= (2 * DAY) / MINUTE ? count(Math.round((gap * MINUTE) / DAY), 'day') : duration(gap)} ${minutes < 0 ? 'later' : 'sooner'}`;
}

function summariseBacktest({ caught, missed, extra, medianMinutesSooner }: Backtest): string {
  const theirs = caught.length + missed.length;
  const sooner = medianMinutesSooner === null ? '' : `, a median of ${howMuchSooner(medianMinutesSooner)}`;
  return words(
    theirs === 0
      ? 'People opened no flake issue.'
      : `Of ${count(theirs, 'flake issue')} by people, Flakehound would have opened ${caught.length}${sooner}.`,
    `It would have opened ${extra.length} that nobody did.`,
  );
}

export function backtestDocument(backtest: Backtest): AdviceDocument {
  const { repo, since, until, caught, missed, extra, caveats } = backtest;
  return {
    title: `Backtest of ${repo}: ${day(since)} to ${day(until)}`,
    summary: summariseBacktest(backtest),
    tone: 'plain',
    blocks: [
      listing({ id: 'caught', title: 'Would have opened too' }, caught, {
        Issue: (issue) => citation(issue),
        When: ({ flakeId, minutesSooner, openedAt }) =>
          text`${{ flake: flakeId, label: howMuchSooner(minutesSooner) }}, at ${minute(openedAt)} UTC`,
      }),
      listing({ id: 'missed', title: 'Would have missed' }, missed, {
        Issue: (issue) => citation(issue),
        Why: ({ flakeId: flake, reason }) => [reason, flake && text` ${historyLink(flake)}.`],
      }),
      listing({ id: 'extra', title: 'Would have opened, and nobody did' }, extra, {
        Flake: flakeLink,
        When: ({ openedAt }) => `at ${minute(openedAt)} UTC`,
      }),
      { id: 'caveats', title: 'How to read this', blocks: caveats.map((paragraph) => ({ paragraph })) },
    ],
  };
}
